"""Tumours diluted with normal tissue, as in a biopsy of a metastasis."""

import numpy as np


def dilute(tumour: np.ndarray, normal: np.ndarray, share: float | np.ndarray) -> np.ndarray:
    """Linear values in which ``share`` of the transcripts come from the matching row of ``normal``."""
    both = ~(np.isnan(tumour) | np.isnan(normal))
    share = np.reshape(share, (-1, 1))

    def scaled(values: np.ndarray, part: np.ndarray) -> np.ndarray:
        return values * (1e6 * part / np.sum(values, axis=1, keepdims=True, where=both)).astype(np.float32)

    return scaled(tumour, 1 - share) + scaled(normal, share)
