"""Recognise the unit of one sample from its own values. docs/inputs.md gives the rules in words."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tumorlens.formats.units import BASES, Unit, Values

WHOLE_TRANSCRIPTOME = 8000  # genes of known length
_MOST_GENES = 16_000
_LARGE_PANEL = 2500
_SMALL_PANEL = 100
_SMALL_OFFSETS = (0.001, 0.01, 0.1)
_LARGEST_LOG = 35.0
_MILLION = 1.05e6  # with room for rounding


class UnusableSampleError(Exception):
    """One sample cannot be used. The message is its `problem`."""


@dataclass(frozen=True)
class GeneFacts:
    """The bundled facts on the gene behind each value. Only nuclear protein-coding genes have a level."""

    length: Values
    level: Values
    spread: Values

    def only(self, kept: NDArray[np.bool_]) -> "GeneFacts":
        """The facts for some of the values."""
        return GeneFacts(self.length[kept], self.level[kept], self.spread[kept])

    @cached_property
    def known(self) -> NDArray[np.intp]:
        """Positions of the protein-coding genes."""
        return np.flatnonzero(np.isfinite(self.level))

    @cached_property
    def steady(self) -> NDArray[np.intp]:
        """Positions of the genes that every tissue expresses."""
        return np.flatnonzero((self.level > 2) & (self.spread < 1.05))

    @cached_property
    def known_log_length(self) -> Values:
        return np.log2(self.length[self.known])

    @cached_property
    def length_probes(self) -> list[tuple[NDArray[np.intp], Values, Values]]:
        """Position, log length and level of short genes, and of tissue-specific ones.

        Other genes say less about the unit, because FFPE and capture kits favour the long ones.
        """
        groups = (self.level > 2) & (self.length < 2048), (self.level > 0) & (self.spread > 1.2)
        return [(np.flatnonzero(at), np.log2(self.length[at]), self.level[at]) for at in groups]


def detect_unit(values: Values, facts: GeneFacts) -> tuple[Unit, Values]:
    """The unit of one sample without missing values, and the sample on the linear scale."""
    _refuse_relative_values(values, facts)
    scale = Unit("panel", _find_log(values, facts))
    scale = replace(scale, offset=find_offset(values, scale.log))
    linear = scale.to_linear(values)
    return replace(scale, measure=_find_measure(linear, scale, facts)), linear


def find_offset(values: Values, log: str) -> float | None:
    """What was added before the logarithm, from where the silent genes lie."""
    if not log:
        return None
    lowest = values.min()
    if lowest >= 0:
        return 1.0
    for offset in _SMALL_OFFSETS:
        shared = offset == 0.001 or np.count_nonzero(values == lowest) > max(1, len(values) / 100)
        if shared and abs(lowest - np.log(offset) / np.log(BASES[log])) < 0.006:
            return offset
    # Batch correction and imputation leave a few values of log(x + 1) below zero.
    few_below_zero = np.mean(values < 0) < 0.1 and np.isfinite(lowest)
    return 1.0 if few_below_zero and (np.median(values) > 6 or np.mean(values == 0) > 0.01) else 0.0


def length_slope(linear: Values, facts: GeneFacts) -> float:
    """The slope of a gene's excess over its usual TPM against its length, both in log2.

    About 0 for TPM and FPKM and 1 for counts and CPM; NaN when too few genes are expressed.
    """
    slopes = []
    for at, length, level in facts.length_probes:
        values = linear.take(at)
        seen = values > 0
        if np.count_nonzero(seen) < 20:
            return np.nan
        centred = (length - length @ seen / int(np.count_nonzero(seen))) * seen
        slopes.append(centred @ (np.log2(values + ~seen) - level) / (centred @ centred))
    return float(sum(slopes) / len(slopes))


def length_bias(linear: Values, facts: GeneFacts) -> float:
    """The slope, plus how much shorter than others the faintest genes are: in TPM they are longer.

    About 1.8 for counts and CPM, and below 0 for TPM and FPKM.
    """
    if np.isnan(slope := length_slope(linear, facts)):
        return slope
    values, length = linear.take(facts.known), facts.known_log_length
    seen = values > 0
    count = np.count_nonzero(seen)
    faint = seen & (values <= np.sort(values)[len(values) - count + count // 50])
    return float(slope + length @ seen / count - length[faint].mean())


def _refuse_relative_values(values: Values, facts: GeneFacts) -> None:
    """Z-scores and ratios have lost what expression has: genes at very different levels."""
    if values.min() < 0:
        finite = values[np.isfinite(values)] if np.isinf(values.min()) else values
        if find_offset(values, "log2") in _SMALL_OFFSETS and finite.max() < _LARGEST_LOG:
            return
        lower, middle, upper = np.quantile(finite, [0.05, 0.5, 0.95])
        if finite.max() > _LARGEST_LOG:
            relative = np.mean(finite < 0) > 0.15 or (middle < 3 and _unlike_tissue(values, facts))
        else:
            relative = (middle < 3 and upper - lower < 4.5) or _unlike_tissue(values, facts)
        what = "z-scores or log ratios"
    elif values.max() <= 1 and not 0.2 < values.sum() < 1.05:
        relative, what = not _all_whole(values), "ranks, ratios or values scaled to 0-1"
    elif values.min() > 0 and values.max() < 5 and len(facts.known) >= 5:
        # Genes that are usually abundant cannot all be this faint.
        relative, what = facts.level[facts.known].mean() > 3 and not _all_whole(values), "ratios"
    else:
        relative = (
            np.count_nonzero(values < 0.4) < len(values) / 4
            and np.count_nonzero(values > 2) < len(values) / 3
            and not _all_whole(values)
            and _unlike_tissue(values, facts)
        )
        what = "ratios"
    if relative:
        raise UnusableSampleError(
            f"Its values look like {what} (from {values.min():.3g} to {values.max():.3g}), which "
            "do not say how much each gene is expressed. Give counts, TPM, FPKM or CPM, or their "
            "logarithms."
        )


def _unlike_tissue(values: Values, facts: GeneFacts) -> bool:
    """Whether the order of the genes is unrelated to their order in any tissue."""
    if len(facts.known) < 5 or np.ptp(facts.level[facts.known]) == 0:
        return False
    # In a few genes, tissue itself can be unlike the average, so they must also centre on zero.
    if len(facts.known) < _SMALL_PANEL and not (values.min() < 0 and abs(np.median(values)) < 1):
        return False
    ranks = np.argsort(np.argsort(values[facts.known], kind="stable"))
    return bool(np.corrcoef(ranks, facts.level[facts.known])[0, 1] < 0.3)


def _find_log(values: Values, facts: GeneFacts) -> str:
    if values.max() > _LARGEST_LOG or (values.min() >= 0 and _all_whole(values)):
        return ""
    if values.min() >= 0 and values.sum() < 1.05:
        return ""  # shares of the library, as in RSEM's scaled_estimate
    if len(facts.known) < WHOLE_TRANSCRIPTOME or values.min() != 0 or values.max() > 18:
        return "log2"
    # Undone with too small a base, a whole transcriptome falls far short of its million.
    natural = Unit("tpm", "ln", 1).to_linear(values)
    if natural.sum() < _MILLION * min(1, len(facts.known) / _MOST_GENES):
        return "log10" if Unit("tpm", "log10", 1).to_linear(values).sum() < _MILLION else "ln"
    return "ln" if _were_whole(natural) else "log2"


def _find_measure(linear: Values, scale: Unit, facts: GeneFacts) -> str:
    counted = _were_whole(linear) if scale.log else _all_whole(linear)
    if len(facts.known) < WHOLE_TRANSCRIPTOME:
        return _find_measure_of_panel(linear, counted, facts)
    total = linear.take(facts.known).sum()
    if counted:
        return "tag-counts" if total > 2e5 and length_bias(linear, facts) < 0.3 else "counts"
    none_silent = len(facts.known) >= _MOST_GENES and linear.min() > 1
    if scale.log and none_silent and np.mean(linear == linear.min()) < 0.002:
        return "array"
    if total > 3e6:
        return "normalised-counts" if length_bias(linear, facts) > 0.55 else "fpkm-uq"
    # TPM from FFPE or capture libraries also follows length, so the bar for CPM depends on other
    # signs. One is the total: protein-coding genes take nearly all reads, but often less of the TPM.
    if len(facts.known) < _MOST_GENES:  # the faintest genes were removed, and their signs with them
        is_cpm = bool(length_slope(linear, facts) > np.interp(total, [0.78e6, 0.93e6], [1.05, 0.4]))
    else:
        needed = _bias_needed_for_cpm(linear, scale, total)
        is_cpm = needed is not None and length_bias(linear, facts) > needed
    return "cpm" if is_cpm else "tpm-or-fpkm"


def _find_measure_of_panel(linear: Values, counted: bool, facts: GeneFacts) -> str:
    if abs(linear.sum() / 1e6 - 1) < 0.002:  # per million within the panel, perhaps rounded
        return "panel"
    # A handful of whole numbers may as well be NanoString's, which ignore length.
    if counted and len(facts.known) >= _SMALL_PANEL:
        return "counts"
    if len(facts.known) < _LARGE_PANEL or not len(facts.steady):
        return "panel"
    # Normalised counts lie 15 to 100 times above TPM; the old FPKM-UQ, thousands of times.
    excess = np.median(linear[facts.steady] / 2 ** facts.level[facts.steady])
    return "normalised-counts" if 8 < excess < 1000 else "panel"


def _bias_needed_for_cpm(linear: Values, scale: Unit, total: float) -> float | None:
    """In CPM the faintest genes have one read, or two, and so share a few values. Else None."""
    seen = np.count_nonzero(linear > 0)
    faint = np.sort(linear)[len(linear) - seen :][: seen // 30]
    if len(faint) < 20 or np.mean(np.diff(faint) == 0) < 0.95:
        return None
    # Rounding to 0.01 does the same to TPM, and then the shared values prove nothing.
    stored = np.log1p(faint[0]) / np.log(BASES[scale.log]) if scale.offset == 1 else faint[0]
    if abs(np.log10(stored) - round(np.log10(stored))) < 0.01:
        return 0.95 if total > 0.9e6 else 1.45
    return 0.5


def _all_whole(values: Values) -> bool:
    return bool(np.all(values[:50] % 1 == 0) and np.all(values == np.rint(values)))


def _were_whole(linear: Values) -> bool:
    """Whether these were counts before a logarithm was taken and rounded."""
    for values in (linear[:500], linear):  # most samples fail on the first few
        small = values[(values > 0) & (values < 10.5)]
        if np.any(np.abs(small - np.rint(small)) > 0.05):
            return False
    return len(small) >= 20 and bool(np.ptp(small) > 0.5)
