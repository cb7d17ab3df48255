"""Checks of a call against what the laboratory knows of the patient: sex and biopsy site."""

import logging
import re

import numpy as np
import pandas as pd

from tumorlens.errors import InputError
from tumorlens.model.markers import coding_tpm
from tumorlens.model.tumour_types import tumour_type

log = logging.getLogger(__name__)

_Y_GENES = ["RPS4Y1", "DDX3Y", "KDM5D", "EIF1AY"]
_SEXES = {"f": "female", "female": "female", "woman": "female", "m": "male", "male": "male", "man": "male"}
# "Breast, primary" needs no warning about metastases, but "liver, unknown primary" does.
_PRIMARY = re.compile(r"^(?!.*(unknown|occult|\bmet|\bno|\?)).*\bprimary\b", re.IGNORECASE)
_COLUMNS = {"sex": ("sex", "gender"), "site": ("site", "biopsy_site", "biopsy site")}


def expressed_sex(X: pd.DataFrame) -> pd.Series:
    """Sex as the Y chromosome's genes show it; empty where they are unmeasured or in between.

    A man's tumour may lose its Y, but the stroma keeps it, so "female" needs them close to zero.
    """
    y = coding_tpm(X, _Y_GENES).dropna(thresh=2).mean(axis=1).reindex(X.index)
    return pd.Series(np.select([y >= 5, y < 0.3], ["male", "female"], ""), X.index)


def clinical_facts(table: pd.DataFrame) -> pd.DataFrame:
    """The columns ``sex`` and ``site`` of a user's samples table, by sample id."""
    if "sample_id" in table:
        table = table.set_index("sample_id")
    table = table.rename(columns=lambda name: str(name).strip().lower(), index=str)
    found = {fact: next((name for name in names if name in table), None) for fact, names in _COLUMNS.items()}
    if not any(found.values()):
        raise InputError(
            f"The samples table needs a column 'sex' or 'site'; it has {', '.join(table.columns)}."
        )
    facts = pd.DataFrame({fact: table[name] if name else "" for fact, name in found.items()}, table.index)
    facts = facts.fillna("").astype(str)
    facts["sex"] = [_SEXES.get(sex.strip().lower(), sex) for sex in facts["sex"]]
    if unread := sorted(set(facts["sex"]) - {"", *_SEXES}):
        log.warning(
            "Sex is checked only where it is F or M, so not where it is '%s'.", "', '".join(unread[:5])
        )
    return facts


def flag(label: str, sex: str, site: str, seen_sex: str) -> str:
    """Reasons to doubt one sample's call or identity, as sentences."""
    kind, flags = tumour_type(label), []
    if sex in _SEXES and seen_sex and seen_sex != sex:
        state = "expressed" if seen_sex == "male" else "silent"
        cause = "a sample swap" if seen_sex == "male" else "a sample swap, or loss of Y in a pure tumour"
        flags.append(f"Sex mismatch: recorded as {sex}, but Y genes are {state}. Check for {cause}.")
    if sex in _SEXES and kind.sex and kind.sex != sex:
        flags.append(f"{label} is impossible in a {sex} patient.")
    elif sex not in _SEXES and kind.sex == "female" and seen_sex == "male":
        flags.append(f"{label} is a tumour of women, but Y genes are expressed.")
    if kind.organ and re.search(rf"\b({kind.organ})", site, re.IGNORECASE) and not _PRIMARY.search(site):
        flags.append(f"The call is the biopsied organ ({site}): doubt it if this is a metastasis.")
    return " ".join(flags)
