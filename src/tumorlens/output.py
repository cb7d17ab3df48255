"""Output folders that appear whole or not at all, and never replace what tumorlens did not write."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tumorlens.errors import InputError

LISTING = ".tumorlens"


@contextmanager
def claim(path: Path) -> Iterator[bool]:
    """Whether ``path`` is this run's alone during the block. The system frees the claim of a killed run."""
    from filelock import FileLock, Timeout

    file = path.with_name(f".{path.name.lstrip('.')}.lock")
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(file, blocking=False))
        except Timeout:
            mine = False
        else:
            mine = True
            stack.callback(_remove, file)
        yield mine


@contextmanager
def staged_folder(out: Path, *, force: bool = False) -> Iterator[Path]:
    """An empty folder beside ``out``, which takes its place if the block succeeds.

    Do the work inside the block: whatever would stop the folder from being written then shows at once.
    """
    target = out.expanduser().resolve()
    _check(target, out, force=force)
    stage = target.with_name(f".{target.name}.partial")
    new, old = stage / "new", stage / "old"

    def clear() -> None:
        if old.exists() and not target.exists():
            old.rename(target)
        shutil.rmtree(stage, ignore_errors=True)

    with ExitStack() as stack:
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            if not stack.enter_context(claim(target)):
                raise InputError(f"Another run is writing to {out}. Wait for it, or choose another folder.")
            clear()  # after a run that was killed
            stack.callback(clear)
            new.mkdir(parents=True)
        except OSError as error:
            raise InputError(
                f"Cannot write in {target.parent}: {error.strerror}. Choose another folder than {out}."
            ) from error
        yield new
        (new / LISTING).write_text("\n".join(sorted(_contents(new))) + "\n", encoding="utf-8")
        # Somebody may have put a file there meanwhile.
        _check(target, out, force=force)
        if target.exists():
            target.rename(old)
        new.rename(target)


def _check(target: Path, out: Path, *, force: bool) -> None:
    nearest = next(path for path in (target, *target.parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, but the output needs a folder there. Choose another --out.")
    # The first cannot be swapped, and the user's shell would be left in a deleted copy of the second.
    if target.is_mount() or target == Path.cwd():
        kind = "a mounted volume" if target.is_mount() else "the current folder"
        raise InputError(
            f"{target} is {kind}, but the output needs a folder of its own. Try --out {out / 'result'}."
        )
    held = _contents(target) if target.exists() else set()
    listing = target / LISTING
    written = set(listing.read_text(encoding="utf-8").splitlines()) if listing.is_file() else set()
    if foreign := sorted(held - written):
        raise InputError(
            f"{out} holds '{foreign[0]}', which tumorlens did not write, so it will not be replaced. "
            "Choose a new or empty folder."
        )
    if held and not force:
        raise InputError(f"{out} holds earlier output. Add --force to replace it, or choose another folder.")


def _contents(folder: Path) -> set[str]:
    if not (folder / LISTING).is_file():
        # A folder of the user's may be huge, and one name is enough to refuse it.
        return {path.name for path in folder.iterdir()}
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*")} - {LISTING}


def _remove(lock_file: Path) -> None:
    # Windows refuses while the lock is held, and filelock removes the file there.
    with suppress(OSError):
        lock_file.unlink()
