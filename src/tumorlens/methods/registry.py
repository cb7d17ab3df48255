"""The methods by name. A model folder can name only these, so loading one imports nothing else."""

from collections.abc import Mapping
from dataclasses import fields
from importlib import import_module
from typing import Any

from tumorlens.errors import InputError

METHODS = {
    "linear": "tumorlens.methods.linear.estimator:LinearClassifier",
    "rgat": "tumorlens.methods.rgat.estimator:RgatClassifier",
    "pdac": "tumorlens.methods.pdac.estimator:PdacClassifier",
    "hpaae": "tumorlens.methods.hpaae.estimator:HpaaeClassifier",
    "stacking": "tumorlens.methods.stacking.estimator:StackingClassifier",
}


def estimator_class(method: str) -> Any:
    module, name = METHODS[method].split(":")
    return getattr(import_module(module), name)


def method_name(estimator: Any) -> str:
    path = f"{type(estimator).__module__}:{type(estimator).__name__}"
    return next(name for name, known in METHODS.items() if known == path)


def make_estimator(method: str, settings: Mapping[str, Any]) -> Any:
    """An unfitted estimator, after checking the names, types and ranges of a user's settings."""
    from tumorlens.setting_checks import check_names, check_types

    cls = estimator_class(method)
    if not isinstance(settings, Mapping):
        raise InputError(f"'{method}' is a group of settings; set one of them, as in {method}.seed=1.")
    check_names(settings, [field.name for field in fields(cls)], f"{method}.")
    return check_types(cls, settings, f"{method}.")
