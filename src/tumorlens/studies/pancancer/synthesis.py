"""Training samples drawn around each type, as other hospitals would biopsy and sequence them."""

import re
from typing import Annotated

import numpy as np
import pandas as pd
from annotated_types import Ge, Le
from pydantic import BaseModel
from scipy.special import softmax

from tumorlens.bounds import Amount, Count, Positive
from tumorlens.evaluation.classes import NORMAL
from tumorlens.genes.lengths import gene_lengths
from tumorlens.model.tumour_types import tumour_type
from tumorlens.studies.pancancer.atlas import QUANTILES, Atlas

Fraction = Annotated[float, Ge(0), Le(1)]

# Drawn less often, so that the model's prior leans as a clinic's caseload does.
RARE = {"ACC", "CHOL", "ESCA", "KICH", "KIRP", "LGG", "MESO", "PCPG", "READ", "TGCT", "THYM", "UCS", "UVM"}
# How much likelier than other tissues each is to surround a biopsy. TCGA names normals by their cohort.
SITES = {
    "liver": 14, "LIHC": 7, "CHOL": 7, "lymph_node": 14, "lung": 6, "LUAD": 3, "LUSC": 3, "adipose_tissue": 6,
    "skin": 5, "spleen": 3, "bone_marrow": 3, "skeletal_muscle": 3, "smooth_muscle": 3, "cerebral_cortex": 3,
    "adrenal_gland": 2,
}  # fmt: skip
# What sets a needle biopsy of a metastasis apart from a resected primary, whatever the type.
STATES = {
    "stroma": "COL1A1 COL1A2 COL3A1 COL6A3 DCN LUM FBN1 THBS2 SFRP2 FAP",
    "immune": "PTPRC CD2 CD3E CD52 CD53 CD48 CORO1A LAPTM5 CCL5 IL2RG",
    "proliferation": "MKI67 TOP2A TPX2 BIRC5 UBE2C CDC20 RRM2 CCNB1 FOXM1 MYBL2",
}
# Where the five QUANTILES lie on a normal distribution.
_KNOTS = np.array([-2.4, -0.674, 0.0, 0.674, 2.4], dtype=np.float32)
_MIN_DONORS = 8


class Synthesis(BaseModel, extra="forbid"):
    """conf/base/parameters_pancancer.yml describes each setting."""

    per_type: Count
    rare_weight: Positive
    normal_weight: Positive
    real_share: Fraction
    displaced_share: Fraction
    state_shift: Amount
    fading: Fraction
    drift: Fraction
    mixed_share: Fraction
    max_normal: Fraction
    gene_noise: Amount
    unstable: Amount
    length_bias: Amount


class Synthesiser:
    def __init__(self, atlas: Atlas, settings: Synthesis, seed: int = 0) -> None:
        self.atlas, self.settings, self.rng = atlas, settings, np.random.default_rng(seed)
        self.medians = atlas.quantile("median")
        self.offsets = atlas.pipeline_offsets().to_numpy(np.float32)
        length = np.log(gene_lengths()[atlas.genes].to_numpy(np.float32))
        self.length = (length - length.mean()) / length.std()

        labels = atlas.labels
        kind = labels["label"].where(labels["label"] != NORMAL, labels["tissue"] + " " + NORMAL).to_numpy()
        by_kind = atlas.real.groupby(kind).transform("mean").fillna(self.medians.mean())
        self.real = atlas.real.fillna(by_kind).to_numpy(np.float32)
        self.label = labels["label"].to_numpy()
        # Residuals within one type and one pipeline carry how genes really vary together.
        groups = pd.DataFrame(self.real).groupby([kind, labels["cohort"].to_numpy()])
        self.residuals = self.real - groups.transform("mean").to_numpy(np.float32)
        self.spread = groups.transform("std").fillna(0).to_numpy(np.float32)
        self.group_size = groups[0].transform("size").to_numpy()
        self.states = self._state_loadings()

    def _state_loadings(self) -> np.ndarray:
        """How each gene follows each of STATES within a type (states, genes), by least squares."""
        residuals = self.residuals[self.label != NORMAL]
        members = [self.atlas.genes.isin(genes.split()) for genes in STATES.values()]
        scores = np.column_stack([residuals[:, own].sum(axis=1) / max(own.sum(), 1) for own in members])
        return np.asarray(np.linalg.lstsq(scores, residuals)[0], dtype=np.float32)

    def cohort(self) -> tuple[pd.DataFrame, pd.Series]:
        """Linear values (samples, genes) and their labels."""
        settings = self.settings
        weights = {name: settings.rare_weight if name in RARE else 1.0 for name in self.medians.index}
        if self._has_normals:
            weights[NORMAL] = settings.normal_weight
        sizes = {name: max(3, round(weight * settings.per_type)) for name, weight in weights.items()}
        values = np.concatenate([self._sequenced(self._biopsies(name, n)) for name, n in sizes.items()])
        labels = pd.Series(np.repeat(list(sizes), list(sizes.values())), dtype=object).rename(
            index="drawn-{}".format
        )
        return pd.DataFrame(values, labels.index, self.atlas.genes, copy=False), labels

    def tumours(self, name: str, n: int) -> np.ndarray:
        """Log values with the type's own quartiles for every gene, and a related type's correlations."""
        knots = self.atlas.quartiles[name].loc[QUANTILES].to_numpy(np.float32)
        z = self._scores(name, n)
        steps = np.diff(knots, axis=0) / np.diff(_KNOTS)[:, None]
        logs = knots[0] + sum(
            step * (z.clip(low, high) - low)
            for step, low, high in zip(steps, _KNOTS, _KNOTS[1:], strict=False)
        )
        if name in self.atlas.second.index:
            logs += self._uniform(n) * (self.atlas.second.loc[name].to_numpy() - knots[2])
        own = np.flatnonzero(self.label == name)
        # A handful of real tumours must not stand for half of their type.
        is_real = self.rng.random(n) < self.settings.real_share * len(own) / (len(own) + 10)
        if is_real.any():
            logs[is_real] = self.real[self.rng.choice(own, is_real.sum())] + 0.4 * (logs[is_real] - knots[2])
        return np.maximum(logs, 0)

    @property
    def _has_normals(self) -> bool:
        return bool(len(self.atlas.tissues) or (self.label == NORMAL).any())

    def _scores(self, name: str, n: int) -> np.ndarray:
        donors = np.flatnonzero((self.group_size >= _MIN_DONORS) & (self.label != NORMAL))
        if not len(donors):
            return self._normal(n, len(self.length))
        likeness = (self.medians - self.medians.mean()).T.corr()[name][self.label[donors]].to_numpy()
        chance = softmax(4 * likeness - np.log(self.group_size[donors]))
        angle = 2 * np.pi * self._uniform(n)
        z = np.zeros((n, len(self.length)), dtype=np.float32)
        for weight in (np.cos(angle), np.sin(angle)):
            rows = self.rng.choice(donors, n, p=chance)
            # A gene that the donor's type does not express has no residual to lend, and gets noise.
            z += (
                weight
                * (self.residuals[rows] + 0.2 * self._normal(*z.shape))
                / np.hypot(self.spread[rows], 0.2)
            )
        return z

    def _biopsies(self, name: str, n: int) -> np.ndarray:
        settings = self.settings
        if name == NORMAL:
            linear = self._normals(n, by_site=False)
        else:
            logs, usual = self.tumours(name, n), self.medians.median().to_numpy(np.float32)
            states = settings.state_shift * self._normal(n, len(self.states)) @ self.states
            logs = np.log2(1 + (np.exp2(logs) - 1) * np.exp2(states))
            # Advanced tumours lose part of their tissue's identity, and take on some of another's.
            fading = (
                settings.fading * self._uniform(n) ** 2 * 2 * self.rng.random(logs.shape, dtype=np.float32)
            )
            logs -= fading * np.maximum(logs - usual, 0)
            other = self.medians.to_numpy(np.float32)[self.rng.integers(len(self.medians), size=n)]
            logs += settings.drift * self._uniform(n) ** 2 * (other - logs)
            linear = (np.exp2(logs) - 1) * self._displaced(name, n)
        if not self._has_normals:
            return linear
        share = settings.max_normal * self._uniform(n) ** 1.5 * (self._uniform(n) < settings.mixed_share)
        return (1 - share) * linear + share * self._normals(n, by_site=True)

    def _displaced(self, name: str, n: int) -> np.ndarray:
        """A factor for each gene, as a metastasis leaves behind the normal tissue of its first organ.

        A gene far higher in that organ than in the tumour is taken to come from the organ.
        """
        tissues, organ = self.atlas.tissues, tumour_type(name).organ
        native = tissues[[bool(organ and re.search(organ, tissue)) for tissue in tissues.index]]
        excess = np.exp2((native.max() - self.medians.loc[name]).fillna(0).to_numpy(np.float32))
        moved = self._uniform(n) < self.settings.displaced_share
        return 1 / (1 + moved * (0.2 * self._uniform(n) * excess) ** 2)

    def _normals(self, n: int, *, by_site: bool) -> np.ndarray:
        own = np.flatnonzero(self.label == NORMAL)
        origins = pd.Series([*self.atlas.tissues.index, *self.atlas.labels["tissue"].iloc[own]])
        chance = origins.map(SITES if by_site else {}).fillna(0.5) / origins.map(origins.value_counts())
        if not by_site:
            chance.iloc[len(self.atlas.tissues) :] *= 3
        bases = np.concatenate([self.atlas.tissues.to_numpy(np.float32), self.real[own]])
        logs = bases[self.rng.choice(len(bases), n, p=chance / chance.sum())]
        if len(own):
            # Only what a tissue expresses can vary in it.
            logs += (
                0.7 * self._normal(n, 1) * self.residuals[self.rng.choice(own, n)] * np.minimum(logs / 2, 1)
            )
        return np.exp2(np.maximum(logs, 0)) - 1

    def _sequenced(self, linear: np.ndarray) -> np.ndarray:
        """Another pipeline's gene offsets, a length bias, and a floor of stray reads."""
        n, settings = len(linear), self.settings
        shift = settings.gene_noise * 1.5 * self._uniform(n) * self._normal(*linear.shape)
        shift += settings.length_bias * self._normal(n, 1) * self.length
        shift += 0.7 * self._normal(n, len(self.offsets)) @ self.offsets
        # A gene on which known pipelines disagree is likely to be off in an unknown one too.
        shift += settings.unstable * np.abs(self.offsets).max(axis=0) * self._normal(*linear.shape)
        floor = 10 ** (2 * self._uniform(n) - 2) * self.rng.standard_exponential(
            linear.shape, dtype=np.float32
        )
        values = np.maximum(linear, 0) * np.exp2(shift) + floor
        return np.where(values < 10 ** (2 * self._uniform(n) - 2), 0, values).astype(np.float32)

    def _uniform(self, n: int) -> np.ndarray:
        return self.rng.random((n, 1), dtype=np.float32)

    def _normal(self, *shape: int) -> np.ndarray:
        return self.rng.standard_normal(shape, dtype=np.float32)
