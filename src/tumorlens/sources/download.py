"""The one way that tumorlens reaches a service: cached, checked, retried and resumable."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import pooch
import requests
import urllib3
from tqdm import tqdm

from tumorlens.errors import InputError

logger = logging.getLogger(__name__)

T = TypeVar("T")
_BUSY = {408, 429, 500, 502, 503, 504}
_LONGEST_WAIT = 300.0


class _TryAgainError(Exception):
    def __init__(self, why: str, wait: float = 0.0) -> None:
        super().__init__(why)
        self.wait = wait


@dataclass
class Downloader:
    """Fetches into `cache`. Waits `backoff` seconds after a failure, doubling, for `retries` more tries.

    Messages and logs never hold a query string or a request body, so an API key stays out of them.
    """

    cache: Path
    retries: int = 5
    backoff: float = 1.0
    timeout: float = 60.0
    session: requests.Session = field(default_factory=requests.Session, repr=False)

    def fetch(self, url: str, name: str, checksum: str | None = None) -> Path:
        """The file `cache/name`, downloaded unless it is there and matches `checksum` ("md5:...")."""
        target = Path(self.cache).absolute() / name
        if ".." in Path(name).parts or Path(name).is_absolute():
            raise InputError(f"{name!r} is not a name inside the download cache.")
        pooch.get_logger().setLevel(logging.WARNING)

        def download(url: str, output: str, _: object) -> None:
            part = target.with_name(target.name + ".part")
            self._retry(url, lambda: self._resume(url, part), lambda: _size(part))
            part.replace(output)
            _version_file(part).unlink(missing_ok=True)

        def checked() -> None:
            try:
                pooch.retrieve(url, checksum, target.name, target.parent, downloader=download)
            except InputError:
                raise
            except ValueError as error:
                raise _TryAgainError(f"the file does not match its checksum {checksum}") from error

        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            self._retry(url, checked, retries=min(self.retries, 1))
        except OSError as error:
            raise InputError(f"Cannot write {target}: {error.strerror}. Choose another cache.") from error
        return target

    def request(self, method: str, url: str, **options: Any) -> bytes:
        """The body of a small answer, retried but not cached. `options` go to `requests`."""
        return self._retry(url, lambda: _accepted(self._send(method, url, **options), url).content)

    def _send(self, method: str, url: str, **options: Any) -> requests.Response:
        return self.session.request(method, url, timeout=self.timeout, **options)

    def _resume(self, url: str, part: Path) -> None:
        """Carry on from the end of `part`, unless the server's file has changed since."""
        have, version = _size(part), _version_file(part)
        headers = {"Accept-Encoding": "identity"}
        if have:
            headers["Range"] = f"bytes={have}-"
            if _size(version):
                headers["If-Range"] = version.read_text()
        with self._send("GET", url, headers=headers, stream=True) as response:
            resumed = response.status_code == 206
            if response.status_code == 416 or (
                resumed and not response.headers.get("Content-Range", "").startswith(f"bytes {have}-")
            ):
                part.unlink(missing_ok=True)
                raise _TryAgainError("the server cannot resume this file")
            _accepted(response, url)
            version.write_text(response.headers.get("ETag") or response.headers.get("Last-Modified", ""))
            start, length = have * resumed, int(response.headers.get("Content-Length", 0))
            bar = tqdm(
                desc=part.stem,
                initial=start,
                total=length and start + length,
                unit="B",
                unit_scale=True,
                delay=1,
                leave=False,
                disable=None,
            )
            with bar, part.open("ab" if resumed else "wb") as file:
                for chunk in response.raw.stream(2**16, decode_content=not part.stem.endswith(".gz")):
                    bar.update(file.write(chunk))
        with part.open("rb") as file:
            is_page = file.read(200).lstrip().lower().startswith((b"<!doctype html", b"<html"))
        if is_page or not _size(part):
            part.unlink()
            raise _TryAgainError("the server sent a web page or nothing instead of the file")

    def _retry(
        self,
        url: str,
        attempt: Callable[[], T],
        progress: Callable[[], int] = int,
        retries: int | None = None,
    ) -> T:
        """Call `attempt` until it works. A failure that got further than before starts the count again."""
        failures, furthest = 0, progress()
        while True:
            try:
                return attempt()
            except _TryAgainError as error:
                why, wait = str(error), error.wait
            except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
                why, wait = f"the connection failed ({type(error).__name__})", 0.0
            failures = 1 if progress() > furthest else failures + 1
            furthest = max(furthest, progress())
            if failures > (self.retries if retries is None else retries):
                raise InputError(
                    f"Cannot download {_shown(url)}: {why}. Check the network and the address, then run "
                    "again; what has been downloaded is kept."
                )
            wait = min(max(wait, self.backoff * 2 ** (failures - 1)), _LONGEST_WAIT)
            logger.warning("%s: %s. Trying again in %.0f s.", _shown(url), why, wait)
            time.sleep(wait)


def _accepted(response: requests.Response, url: str) -> requests.Response:
    status = f"the server answered {response.status_code} {response.reason}"
    if response.status_code in _BUSY:
        wait = response.headers.get("Retry-After", "")
        raise _TryAgainError(status, float(wait) if wait.isdecimal() else 0.0)
    if not response.ok:
        raise InputError(f"Cannot download {_shown(url)}: {status}. Check the address in the configuration.")
    return response


def _shown(url: str) -> str:
    return url.partition("?")[0]


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _version_file(part: Path) -> Path:
    return part.with_name(part.name + ".version")
