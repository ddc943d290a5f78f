import random
import shutil
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from limpet.net.hub import (
    DiskFullError,
    HubError,
    HubRefusedError,
    HubUnreachableError,
    download,
    list_files,
    location,
)
from tests.fakes.hub import fake_hub

REPO, FILE = "acme/tiny", "onnx/weights.bin"
MB = 1 << 20
CONTENT = random.Random(1).randbytes(3 * MB)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with fake_hub(monkeypatch, tmp_path / "cache") as hub:
        hub.repos[REPO] = {FILE: CONTENT}
        yield hub


def downloader():
    code = f"from limpet.net.hub import download; download({REPO!r}, {FILE!r})"
    return subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def partial_files():
    return list(location(REPO, FILE).parent.glob("*.part"))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def interrupt_download():
    def report(progress):
        if progress.done >= MB:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        download(REPO, FILE, report)


def test_a_download_reports_bytes_up_to_the_total(hub):
    seen = []
    assert download(REPO, FILE, seen.append).read_bytes() == CONTENT
    done = [progress.done for progress in seen]
    assert done == sorted(done)
    assert (done[0], done[-1]) == (0, len(CONTENT))
    assert {(progress.total, progress.unit) for progress in seen} == {(len(CONTENT), "bytes")}


def test_a_file_that_is_here_needs_no_request(hub):
    first = download(REPO, FILE)
    hub.requests.clear()
    assert download(REPO, FILE) == first
    assert hub.requests == []


def test_ctrl_c_keeps_what_has_arrived(hub):
    interrupt_download()
    assert not location(REPO, FILE).exists()
    assert download(REPO, FILE).read_bytes() == CONTENT
    assert hub.transfers == [(FILE, 0), (FILE, MB)]


def test_kill_9_keeps_what_has_arrived_and_frees_the_lock(hub):
    hub.stall_after = MB
    with downloader() as process:
        wait_until(lambda: any(part.stat().st_size == MB for part in partial_files()))
        process.kill()
    hub.stall_after = None
    assert download(REPO, FILE).read_bytes() == CONTENT
    assert hub.transfers == [(FILE, 0), (FILE, MB)]


def test_two_processes_share_one_transfer_in_silence_and_without_telemetry(hub, monkeypatch):
    monkeypatch.delenv("HF_HUB_DISABLE_TELEMETRY", raising=False)
    hub.stall_after = MB
    with downloader() as first, downloader() as second:
        wait_until(lambda: sum(method == "HEAD" for method, _, _ in hub.requests) == 2)
        hub.release.set()
        assert first.communicate()[0] == second.communicate()[0] == b""
    assert location(REPO, FILE).read_bytes() == CONTENT
    assert hub.transfers == [(FILE, 0)]
    assert all(path.endswith(FILE) and "agent/" not in agent for _, path, agent in hub.requests)


def test_a_dropped_connection_is_picked_up_while_it_makes_progress(hub):
    hub.cut_after = MB
    assert download(REPO, FILE).read_bytes() == CONTENT
    assert [start for _, start in hub.transfers] == [0, MB, 2 * MB]


def test_a_connection_that_brings_nothing_is_given_up(hub):
    hub.cut_after = 0
    with pytest.raises(HubUnreachableError):
        download(REPO, FILE)


def test_a_mirror_that_ignores_ranges_still_gives_the_right_file(hub):
    interrupt_download()
    hub.honours_ranges = False
    assert download(REPO, FILE).read_bytes() == CONTENT


def test_a_file_that_changed_on_the_hub_starts_afresh(hub):
    interrupt_download()
    hub.repos[REPO][FILE] = CONTENT[::-1]
    assert download(REPO, FILE).read_bytes() == CONTENT[::-1]
    assert partial_files() == []


def test_a_damaged_download_is_not_kept(hub):
    hub.corrupts = True
    with pytest.raises(HubError, match="damaged"):
        download(REPO, FILE)
    assert not location(REPO, FILE).exists()
    assert partial_files() == []


@pytest.mark.parametrize(
    ("status", "error"),
    [(403, HubRefusedError), (404, HubRefusedError), (429, HubUnreachableError), (503, HubUnreachableError)],
)
def test_a_refusal_is_told_from_an_outage(hub, status, error):
    hub.status = status
    with pytest.raises(error, match=f"{REPO}.*{status}"):
        download(REPO, FILE)


def test_a_sign_in_page_is_not_taken_for_the_model(hub):
    hub.status = 200
    with pytest.raises(HubUnreachableError, match="sign-in"):
        download(REPO, FILE)
    with pytest.raises(HubUnreachableError):
        list_files(REPO)


def test_no_connection_is_one_line(hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(HubUnreachableError, match=r"^Cannot reach the hub[^\n]*$"):
        download(REPO, FILE)


def test_too_little_disk_is_said_before_the_transfer(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=MB))
    with pytest.raises(DiskFullError, match="needs 3 MB"):
        download(REPO, FILE)
    assert hub.transfers == []


@pytest.mark.parametrize(("repo", "name"), [("../up", "a"), ("one", "a"), (REPO, "../../a"), (REPO, "/a")])
def test_a_name_cannot_leave_the_cache(hub, repo, name):
    with pytest.raises(HubError, match="owner/repository/file"):
        download(repo, name)


def test_files_are_listed_with_their_sizes(hub):
    assert list_files(REPO) == {FILE: len(CONTENT)}
    with pytest.raises(HubRefusedError):
        list_files("acme/missing")
