import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pooch
import pytest

from freewidth.errors import InputError
from freewidth.study import corpora
from freewidth.study.corpora import SOURCES, load_corpora


@pytest.fixture
def mirror(public_data, tmp_path, monkeypatch):
    """The archive, on a loopback server, and an empty cache."""
    site, requests = tmp_path / "site", []
    for source in SOURCES:
        (site / source.folder).mkdir(parents=True)
        shutil.copyfile(public_data / "uci" / source.file, site / source.folder / source.file)

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setattr(corpora, "ADDRESS", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield SimpleNamespace(site=site, cache=tmp_path / "cache", requests=requests)
        server.shutdown()


def test_files_are_downloaded_once(mirror):
    for _ in range(2):
        loaded, missing = load_corpora(None)
        assert not missing
        assert [corpus.z_scores.shape for corpus in loaded.values()] == [(1599, 11), (178, 13), (210, 7)]
    assert len(mirror.requests) == 3


def test_a_wrong_download_stops_the_run_and_is_not_kept(mirror):
    (mirror.site / "wine" / "wine.data").write_text("1,2,3\n")
    with pytest.raises(InputError, match=r"wine\.data is not the study's file"):
        load_corpora(None)
    assert [path.name for path in mirror.cache.iterdir()] == ["winequality-red.csv"]


def test_a_cached_file_is_hashed_again(mirror):
    load_corpora(None)
    with open(mirror.cache / "wine.data", "a") as file:
        file.write("\n")
    with pytest.raises(InputError, match="SHA-256"):
        load_corpora(None)


def test_a_failed_download_says_how_to_get_the_file(mirror):
    (mirror.site / "wine" / "wine.data").unlink()
    loaded, missing = load_corpora(None)
    assert list(loaded) == ["wine_quality", "seeds"]
    assert "wine/wine.data" in missing["wine"] and "--corpora" in missing["wine"]


def test_a_named_folder_is_hashed_and_never_downloaded_into(mirror, tmp_path):
    assert list(load_corpora(tmp_path)[1]) == ["wine_quality", "wine", "seeds"]
    (tmp_path / "wine.data").write_text("1,2,3\n")
    with pytest.raises(InputError, match="SHA-256"):
        load_corpora(tmp_path)
    assert not mirror.requests
