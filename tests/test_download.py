import gzip
import hashlib
import io
import json
import socket
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from nmtlib import NmtError, paths
from nmtlib.corpus.catalogue import load_corpus, load_or_starter

_packed = io.BytesIO()
with zipfile.ZipFile(_packed, "w") as _archive:
    _archive.writestr("deu.txt", "Go.\tGeh.\n")
ZIP = _packed.getvalue()


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "writable", lambda name: tmp_path / name)
    return tmp_path / "data"


@pytest.fixture
def server(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, length = self.server.answer
            self.server.requests.append((self.path, self.headers["User-Agent"]))
            self.send_response(status)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answer, server.requests = (200, ZIP, len(ZIP)), []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("NMTLIB_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("NMTLIB_OFFLINE")
        yield server
        server.shutdown()


def test_a_file_is_downloaded_once_and_its_hash_recorded(server, cache):
    assert load_corpus("tatoeba-deu").pairs == load_or_starter().pairs == [("Go.", "Geh.")]
    [(path, agent)] = server.requests
    assert path == "/deu-eng.zip"
    assert agent.startswith("nmtlib/")
    receipt = json.loads((cache / "deu-eng.json").read_text())
    assert receipt["sha256"] == hashlib.sha256(ZIP).hexdigest()


@pytest.mark.parametrize(
    "answer", [(200, ZIP[:40], len(ZIP)), (200, b"<html>", 6), (406, b"", 0)], ids=str
)
def test_a_broken_download_is_an_error_and_is_not_cached(server, cache, answer):
    server.answer = answer
    with pytest.raises(NmtError, match=r"failed.*fetch http.*deu-eng\.zip"):
        load_or_starter("auto")
    assert not list(cache.iterdir())


def test_nmtlib_data_is_searched_first(server, tmp_path, monkeypatch):
    (tmp_path / "deu-eng.zip").write_bytes(ZIP)
    monkeypatch.setenv("NMTLIB_DATA", str(tmp_path))
    assert load_corpus("tatoeba-deu").pairs
    assert not server.requests


def test_offline_only_auto_falls_back(server, monkeypatch):
    monkeypatch.setenv("NMTLIB_OFFLINE", "1")
    assert load_or_starter("auto").label == "synthetic starter corpus"
    with pytest.raises(NmtError, match="NMTLIB_OFFLINE"):
        load_or_starter("tatoeba-deu")
    assert not server.requests


def test_a_name_that_does_not_resolve_means_no_network(server, monkeypatch):
    def unresolved(*arguments, **options):
        raise socket.gaierror(-2, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", unresolved)
    assert load_or_starter("auto").synthetic


def answer_with(server, body):
    server.answer = (200, body, len(body))


def test_two_sides_come_from_one_archive(server, cache):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for language, word in (("en", "Yes"), ("fr", "Oui")):
            text = "".join(f"{word} {n}\n" for n in range(20_005)).encode()
            member = tarfile.TarInfo(f"europarl-v7.fr-en.{language}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text))
    answer_with(server, packed.getvalue()[:-200])
    with pytest.raises(NmtError, match=r"failed.*first 20,000 lines of europarl-v7"):
        load_corpus("europarl-fr-en")
    answer_with(server, packed.getvalue())
    corpus = load_corpus("europarl-fr-en")
    assert (len(corpus.pairs), corpus.pairs[-1]) == (20_000, ("Oui 19999", "Yes 19999"))
    assert load_corpus("europarl-fr-en", columns="en,fr") == corpus.reversed()
    assert [path for path, _ in server.requests] == ["/fr-en.tgz"] * 2


def test_a_corpus_of_several_files_with_sides_of_its_own(server, cache):
    (cache / "europarl-fr-en").mkdir(parents=True)
    for language, text in (("fr", b"Oui.\n"), ("en", b"Yes.\n")):
        (cache / f"europarl-fr-en/train.{language}.gz").write_bytes(gzip.compress(text))
    with zipfile.ZipFile(cache / "fra-eng.zip", "w") as archive:
        archive.writestr("fra.txt", "Go.\tVa !\n")
    answer_with(server, b"\n<!DOCTYPE html><p>Log in")
    with pytest.raises(NmtError, match="web page"):
        load_corpus("wmt-fr-en")
    assert not (cache / "newstest-fr-en").exists()
    answer_with(server, b"No last newline")
    corpus, news = load_corpus("wmt-tatoeba-fr-en"), ("No last newline",) * 2
    assert corpus.pairs == [("Oui.", "Yes."), *[news] * 6, ("Va !", "Go.")]
    assert corpus.dev == corpus.test == [news]
