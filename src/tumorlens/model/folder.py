"""The model folder: model.json beside weight files in formats that run no code on loading."""

import hashlib
import json
from dataclasses import asdict
from functools import cache
from pathlib import Path

from tumorlens import __version__
from tumorlens.conformal.calibration import Calibration
from tumorlens.errors import InputError
from tumorlens.methods.registry import METHODS, estimator_class
from tumorlens.model.model import Model
from tumorlens.model.novelty import Novelty
from tumorlens.output import staged_folder

FORMAT_VERSION = 1
MANIFEST = "model.json"
SHIPPED = {name: Path(__file__).with_name("shipped") / name for name in ("pancancer", "pdac")}


def save_model(model: Model, out: str | Path, *, force: bool = False) -> None:
    """Write the folder whole or not at all."""
    with staged_folder(Path(out), force=force) as folder:
        write_model(model, folder)


def write_model(model: Model, folder: Path) -> None:
    """Fill an empty folder. The manifest goes last, and holds a checksum of every other file."""
    manifest = {
        "format_version": FORMAT_VERSION,
        "tumorlens_version": __version__,
        "method": model.method,
        "classes": model.classes.tolist(),
        "card": model.card,
        "settings": model.estimator.get_params(deep=False),
        "genes": model.genes,
        "state": model.estimator.save(folder),
        "calibration": asdict(model.calibration),
        "novelty": model.novelty.save(folder) if model.novelty else None,
        "markers": model.markers,
        "seen": sorted(model.seen),
    }
    files = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    manifest["files"] = {path.relative_to(folder).as_posix(): _checksum(path) for path in files}
    # One line a section keeps the file short and still readable.
    sections = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in manifest.items())
    (folder / MANIFEST).write_text("{\n" + ",\n".join(sections) + "\n}\n", encoding="utf-8")
    for path in files:
        # safetensors writes files that only their owner can read, which breaks a model shared in a group.
        path.chmod((folder / MANIFEST).stat().st_mode)


def load_model(name_or_dir: str | Path = "pancancer") -> Model:
    """A shipped model ("pancancer" or "pdac"), or the model folder at a path."""
    if isinstance(name_or_dir, str) and name_or_dir in SHIPPED:
        if (Path(name_or_dir) / MANIFEST).exists():
            raise InputError(
                f"'{name_or_dir}' names both a shipped model and a model folder here. Write "
                f"./{name_or_dir} for the folder, or rename it to use the shipped one."
            )
        return shipped_model(name_or_dir)
    return read_model(Path(name_or_dir).expanduser())


@cache
def shipped_model(name: str) -> Model:
    return read_model(SHIPPED[name])


def read_model(folder: Path) -> Model:
    if not (folder / MANIFEST).is_file():
        raise InputError(
            f"{folder} is not a model folder: it has no {MANIFEST}. Give a folder that 'tumorlens train' or "
            f"'calibrate' wrote, or one of {', '.join(SHIPPED)}."
        )
    try:
        manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        if manifest["format_version"] > FORMAT_VERSION or manifest["method"] not in METHODS:
            raise InputError(
                f"The model in {folder} has format {manifest['format_version']} and method "
                f"'{manifest['method']}'. This release reads format {FORMAT_VERSION} and the methods "
                f"{', '.join(METHODS)}; upgrade tumorlens."
            )
        for name, checksum in manifest["files"].items():
            if not (folder / name).is_file() or _checksum(folder / name) != checksum:
                raise ValueError(f"{name} is missing or has changed")
        estimator = estimator_class(manifest["method"])(**manifest["settings"])
        return Model(
            estimator.restore(folder, manifest["state"]),
            Calibration.from_state(manifest["calibration"]),
            manifest["card"],
            Novelty.restore(folder, manifest["novelty"]) if manifest["novelty"] else None,
            manifest["markers"],
            frozenset(manifest["seen"]),
        )
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, RuntimeError, OSError) as error:
        cause = f"{MANIFEST} lacks {error}" if isinstance(error, KeyError) else str(error).splitlines()[0]
        raise InputError(
            f"The model folder {folder} is damaged ({cause}). Copy or train it again."
        ) from error


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
