"""A versioned dataset that appears whole or not at all. In Kedro's own, half a save becomes the latest."""

import posixpath
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar

import fsspec
from kedro.io.core import AbstractVersionedDataset, Version, get_filepath_str, get_protocol_and_path


class AtomicDataset(AbstractVersionedDataset):
    """A subclass reads and writes a local path. ``filepath`` may be any fsspec address."""

    # A dataset that is a folder names the file that it writes last, which defines that it exists.
    manifest: ClassVar[str | None] = None

    def __init__(
        self,
        *,
        filepath: str,
        version: Version | None = None,
        credentials: dict[str, Any] | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        self._protocol, path = get_protocol_and_path(filepath, version)
        self._fs = fsspec.filesystem(self._protocol, **(credentials or {}))
        self.metadata = metadata
        self.saved_to: str | None = None
        super().__init__(PurePosixPath(path), version, self._is_whole, self._fs.glob)

    @property
    def pinned_version(self) -> str | None:
        """The version that ``--load-versions`` asked for."""
        return self._version.load if self._version else None

    def resolve_load_version(self) -> str | None:
        """A run reads what it saved. The latest version may belong to another run in the same folder."""
        if self.saved_to and self._version and self._version.save and not self._version.load:
            return str(self._version.save)
        return super().resolve_load_version()

    def read(self, path: Path) -> Any:
        raise NotImplementedError

    def write(self, data: Any, path: Path) -> None:
        raise NotImplementedError

    def load(self) -> Any:
        with self._local_copy() as path:
            return self.read(path)

    # Kedro wraps a method named save once more for each subclass, and _save only once.
    def _save(self, data: Any) -> None:
        target = get_filepath_str(self._get_save_path(), self._protocol)
        local = self._protocol == "file"
        beside = Path(target).parent if local else Path(tempfile.gettempdir())
        stage = beside / f".{uuid.uuid4().hex}" / self._filepath.name
        (stage if self.manifest else stage.parent).mkdir(parents=True)
        try:
            self.write(data, stage)
            if local:
                stage.replace(target)
            else:
                self._upload(stage, target)
        finally:
            shutil.rmtree(stage.parent)
            if local and self._version and not Path(target).exists():
                beside.rmdir()
        self.saved_to = target if local else self._fs.unstrip_protocol(target)
        self._release()

    def _upload(self, stage: Path, target: str) -> None:
        """The file that defines existence goes last, and under another name until it is whole."""
        last = stage / self.manifest if self.manifest else stage
        for file in [*(file for file in stage.rglob("*") if file.is_file() and file != last), last]:
            address = str(PurePosixPath(target, file.relative_to(stage).as_posix()))
            self._fs.makedirs(posixpath.dirname(address), exist_ok=True)
            self._fs.put_file(str(file), f"{address}.part" if file == last else address)
        self._fs.mv(f"{address}.part", address)

    @contextmanager
    def _local_copy(self) -> Iterator[Path]:
        source = get_filepath_str(self._get_load_path(), self._protocol)
        if self._protocol == "file":
            yield Path(source)
            return
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, self._filepath.name)
            self._fs.get(source, str(copy), recursive=bool(self.manifest))
            yield copy

    def _is_whole(self, path: str) -> bool:
        return bool(self._fs.exists(f"{path}/{self.manifest}" if self.manifest else path))

    def _exists(self) -> bool:
        if self._version and not self.pinned_version:
            return bool(self._get_versions())
        return self._is_whole(get_filepath_str(self._get_load_path(), self._protocol))

    def _release(self) -> None:
        super()._release()
        self._fs.invalidate_cache()

    def _describe(self) -> dict[str, Any]:
        return {"filepath": self._filepath, "protocol": self._protocol, "version": self._version}
