import hashlib

import pytest

from tumorlens.errors import InputError
from tumorlens.sources import download
from tumorlens.sources.download import Downloader

BODY = bytes(range(256)) * 4000
MD5 = f"md5:{hashlib.md5(BODY).hexdigest()}"


@pytest.fixture
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr(download.time, "sleep", waits.append)
    return waits


@pytest.fixture
def fetch(server, tmp_path, waits):
    server.files["/file"] = BODY

    def fetch(checksum=MD5, retries=2):
        return Downloader(tmp_path, retries).fetch(f"{server.address}/file", "a/file", checksum)

    return fetch


def statuses(server):
    return [status for _, status in server.seen]


def test_a_file_is_fetched_once_unless_its_copy_is_damaged(fetch, server):
    assert fetch().read_bytes() == fetch().read_bytes() == BODY
    assert statuses(server) == [200]
    fetch().write_bytes(b"damaged")
    assert fetch().read_bytes() == BODY
    assert [path.name for path in fetch().parent.iterdir()] == ["file"]


def test_a_busy_server_is_given_the_time_it_asks_for(fetch, server, waits):
    server.faults += [429, 503]
    assert fetch().read_bytes() == BODY
    assert waits == [7, 7]


def test_cut_connections_resume_for_as_long_as_they_make_progress(fetch, server):
    server.faults += ["cut"] * 3
    assert fetch(retries=1).read_bytes() == BODY
    assert statuses(server) == [200, 206, 206, 206]


def test_a_server_that_cannot_resume_starts_again(fetch, server):
    server.faults, server.resumes = ["cut"], False
    assert fetch(None).read_bytes() == BODY


@pytest.mark.parametrize("changed", [False, True])
def test_a_later_run_resumes_only_the_same_file(changed, fetch, server, tmp_path):
    server.faults += ["cut"]
    with pytest.raises(InputError, match="connection failed"):
        fetch(None, retries=0)
    assert not (tmp_path / "a" / "file").exists()
    server.files["/file"] = body = BODY[::-1] if changed else BODY
    assert fetch(None).read_bytes() == body
    assert statuses(server) == [200, 200 if changed else 206]


def test_a_wrong_checksum_is_fetched_again_and_never_kept(fetch, server, tmp_path):
    server.faults += ["corrupt"] * 3
    with pytest.raises(InputError, match="does not match its checksum"):
        fetch()
    assert not list((tmp_path / "a").iterdir())
    assert fetch().read_bytes() == BODY


def test_an_error_page_is_not_cached(fetch, server):
    server.faults += ["page"]
    assert fetch(None).read_bytes() == BODY


def test_a_missing_file_is_not_retried_and_keys_stay_secret(server, tmp_path, waits, caplog):
    server.faults += [500]
    with pytest.raises(InputError, match="404") as refused:
        Downloader(tmp_path).request("GET", f"{server.address}/absent?api_key=secret")
    assert statuses(server) == [500, 404]
    assert "secret" not in str(refused.value) + caplog.text
