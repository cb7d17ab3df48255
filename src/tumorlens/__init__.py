"""Tumour type, subtype, confidence and explanation from bulk RNA-seq."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tumorlens.errors import InputError
    from tumorlens.formats.expression import read_chunks, read_expression
    from tumorlens.model.folder import load_model

__version__ = "0.2.0"
__all__ = ["InputError", "load_model", "read_chunks", "read_expression"]

# OpenMP's threads spin while they wait, which on a busy machine makes training many times slower.
# A short spin keeps the speed of an idle one.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")

# Imported on first use, so that `tumorlens --help` does not wait for pandas.
_HOMES = {
    "InputError": "errors",
    "load_model": "model.folder",
    "read_chunks": "formats.expression",
    "read_expression": "formats.expression",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tumorlens' has no attribute {name!r}")
    return getattr(import_module(f"tumorlens.{_HOMES[name]}"), name)
