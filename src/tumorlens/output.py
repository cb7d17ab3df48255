"""Output folders that appear whole or not at all, and never replace what tumorlens did not write."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tumorlens.errors import InputError

LISTING = ".tumorlens"


def check_output(out: Path, *, force: bool) -> None:
    """Fail before the work starts, if ``out`` could not be written at its end."""
    nearest = next(path for path in (out, *out.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, but the output needs a folder there. Choose another --out.")
    held = _contents(out) if out.exists() else set()
    listing = out / LISTING
    written = set(listing.read_text(encoding="utf-8").splitlines()) if listing.is_file() else set()
    if foreign := sorted(held - written):
        raise InputError(
            f"{out} holds '{foreign[0]}', which tumorlens did not write, so it will not be replaced. "
            "Choose a new or empty folder."
        )
    if held and not force:
        raise InputError(f"{out} holds earlier output. Add --force to replace it, or choose another folder.")


@contextmanager
def staged_folder(out: Path, *, force: bool = False) -> Iterator[Path]:
    """An empty folder beside ``out``, which takes its place if the block succeeds."""
    out = out.expanduser().resolve()
    check_output(out, force=force)
    stage = out.with_name(f".{out.name}.{uuid.uuid4().hex[:8]}")
    new, old = stage / "new", stage / "old"
    new.mkdir(parents=True)
    try:
        yield new
        (new / LISTING).write_text("\n".join(sorted(_contents(new))) + "\n", encoding="utf-8")
        # Another run may have finished meanwhile.
        check_output(out, force=force)
        if out.exists():
            out.rename(old)
        new.rename(out)
    finally:
        if old.exists() and not out.exists():
            old.rename(out)
        shutil.rmtree(stage, ignore_errors=True)


def _contents(folder: Path) -> set[str]:
    if not (folder / LISTING).is_file():
        # A folder of the user's may be huge, and one name is enough to refuse it.
        return {path.name for path in folder.iterdir()}
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*")} - {LISTING}
