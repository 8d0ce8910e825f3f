import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from imcbench import Download, InputError
from imcbench.data.download import fetch

CONTENT = b"views" * 50_000
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Files(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404 if self.path == "/absent" else 200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write({"/good": CONTENT, "/cut": CONTENT[:70_000]}.get(self.path, CONTENT[::-1]))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("IMCBENCH_DATA", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Files) as server:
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


def test_a_dataset_that_cannot_be_had_is_skipped_in_a_suite_and_an_error_by_name(
    bench, monkeypatch
):
    def offline(*_):
        raise ConnectionError

    monkeypatch.setenv("IMCBENCH_DATA", str(bench.folder))
    monkeypatch.setattr("pooch.retrieve", offline)
    runs = bench.run("mean-kmeans", suite="paper", datasets=None)
    assert set(runs.status) == {"skipped"} and runs.message.str.contains("SHA-256").all()
    with pytest.raises(InputError, match="SHA-256"):
        bench.run("mean-kmeans", datasets="scene-15")
