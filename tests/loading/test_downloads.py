import hashlib
import os
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from imcbench import Download, InputError
from imcbench.loading.download import fetch

CONTENT = b"views" * 50_000
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Files(BaseHTTPRequestHandler):
    def do_GET(self):
        """A path such as /503-cut-good gives those answers in turn, and then repeats the last."""
        answers = self.path[1:].split("-")
        answer = answers[min(self.server.requests, len(answers) - 1)]
        self.server.requests += 1
        if answer == "closed":
            return
        self.send_response(int(answer) if answer.isdigit() else 404 if answer == "absent" else 200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write({"good": CONTENT, "cut": CONTENT[:70_000]}.get(answer, CONTENT[::-1]))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("IMCBENCH_DATA", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda _: None))
    with HTTPServer(("127.0.0.1", 0), Files) as server:
        server.requests = 0
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def download(server, name):
    url = f"http://127.0.0.1:{server.server_port}/{name}"
    return Download(path="set/file.mat", url=url, sha256=SHA256)


def test_a_file_is_downloaded_once_with_progress(server, tmp_path, capsys):
    fetch(download(server, "good"))
    assert "100%" in capsys.readouterr().err
    fetch(download(server, "absent"))
    assert (tmp_path / "set/file.mat").read_bytes() == CONTENT


@pytest.mark.parametrize("name", ["absent", "cut", "changed", "offline"])
def test_a_failed_download_leaves_nothing_and_says_what_to_do(server, tmp_path, name):
    if name == "offline":
        server.shutdown()
        server.server_close()
    file = download(server, name)
    with pytest.raises(InputError) as error:
        fetch(file)
    assert all(fact in str(error.value) for fact in (file.url, SHA256, str(tmp_path / file.path)))
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.parametrize("name", ["429-good", "500-503-cut-good", "closed-good"])
def test_a_busy_server_or_a_cut_connection_is_tried_again(server, tmp_path, name):
    fetch(download(server, name))
    assert [path.read_bytes() for path in (tmp_path / "set").iterdir()] == [CONTENT]


@pytest.mark.parametrize(
    ("name", "requests", "cause"),
    [
        ("absent", 4, "404 Client Error"),
        ("changed", 4, "does not match the known hash"),
        ("503", 4, "503 Server Error"),
        ("cut", 4, "Connection broken"),
    ],
)
def test_retries_end_with_the_true_cause(server, name, requests, cause):
    with pytest.raises(InputError, match=cause):
        fetch(download(server, name))
    assert server.requests == requests


def test_an_unusable_proxy_is_not_called_a_wrong_checksum(server, monkeypatch):
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("NO_PROXY", "")
    monkeypatch.setenv("http_proxy", f"gopher://127.0.0.1:{server.server_port}")
    with pytest.raises(InputError, match="unsupported scheme gopher") as error:
        fetch(download(server, "good"))
    assert "checksum" not in str(error.value) and server.requests == 0


def test_a_refused_connection_is_not_waited_for(server, monkeypatch):
    server.shutdown()
    server.server_close()
    monkeypatch.setattr("pooch.core.time.sleep", lambda _: pytest.fail("tried again"))
    with pytest.raises(InputError, match="refused"):
        fetch(download(server, "good"))


@pytest.mark.parametrize(("umask", "mode"), [(0o002, 0o664), (0o027, 0o640)])
def test_a_download_has_the_mode_that_the_umask_gives(server, tmp_path, umask, mode):
    previous = os.umask(umask)
    try:
        fetch(download(server, "good"))
    finally:
        os.umask(previous)
    assert (tmp_path / "set/file.mat").stat().st_mode & 0o777 == mode


def test_a_dataset_that_cannot_be_had_is_skipped_in_a_suite_and_an_error_by_name(
    bench, monkeypatch
):
    def offline(*_):
        raise ConnectionError

    monkeypatch.setenv("IMCBENCH_DATA", str(bench.folder))
    monkeypatch.setattr("pooch.HTTPDownloader.__call__", offline)
    runs = bench.run("mean-kmeans", suite="paper", datasets=None)
    assert set(runs.status) == {"skipped"} and runs.message.str.contains("SHA-256").all()
    with pytest.raises(InputError, match="SHA-256"):
        bench.run("mean-kmeans", datasets="scene-15")
