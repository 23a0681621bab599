"""Corpora by name or path, downloaded once if need be."""

import hashlib
import json
import os
import socket
import sys
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nmtlib import __version__, paths
from nmtlib.corpus.formats import Reading, read_aligned, read_file, read_starter
from nmtlib.corpus.pairs import SYNTHETIC_LABEL, Corpus
from nmtlib.corpus.starter import starter_corpus
from nmtlib.errors import NmtError, NoNetworkError
from nmtlib.files import write_atomically
from nmtlib.log import log

Files = str | Path | Sequence[str | Path] | None  # one file of pairs, or two aligned files
ANKI_URL = "https://www.manythings.org/anki"
_TATOEBA_CODES = (
    "ara bul ces cmn dan deu ell fin fra heb hin hun ind ita jpn kor mar nld pol por ron rus "
    "spa swe tur ukr vie"
)
# English beside another language, from tatoeba.org (CC BY 2.0).
CATALOGUE = {f"tatoeba-{code}": f"{code}-eng.zip" for code in _TATOEBA_CODES.split()}


def load_corpus(
    corpus: str | Path,
    target_file: str | Path | None = None,
    encoding: str = "utf-8",
    *,
    columns: Sequence[str] | str | None = None,
    reverse: bool = False,
    sheet: str | None = None,
    dev: Files = None,
    test: Files = None,
) -> Corpus:
    """Read a catalogue name, a file of pairs, or two aligned files.

    `columns` are the source's and the target's: headings, languages, or numbers from 1. `dev` and
    `test` are files of the same kind, to use in place of sides cut from the corpus.
    """
    reading = Reading(encoding, columns, sheet)
    dev_pairs, test_pairs = (_read(side, reading).pairs if side else None for side in (dev, test))
    files = [corpus] if target_file is None else [corpus, target_file]
    loaded = replace(_read(files, reading), dev=dev_pairs, test=test_pairs)
    return loaded.reversed() if reverse else loaded


def _read(files: str | Path | Sequence[str | Path], reading: Reading) -> Corpus:
    first, *others = [files] if isinstance(files, str | Path) else files
    if len(others) > 1:
        raise NmtError(f"give one file of pairs or two aligned files, not {len(others) + 1}")
    path = Path(first).expanduser()
    if others:
        loaded = read_aligned(path, Path(others[0]), reading)
    elif first == "starter":
        loaded = read_starter(reading)
    elif first in CATALOGUE:
        loaded = read_file(fetch(CATALOGUE[str(first)]), reading._replace(encoding="utf-8"))
        loaded = replace(loaded, name=str(first))
    elif path.exists():
        loaded = read_file(path, reading)
    else:
        raise NmtError(
            f"{first} is neither a file nor a corpus name (starter, {', '.join(CATALOGUE)})"
        )
    if not loaded.pairs:
        raise NmtError(f"{first} holds no sentence pairs")
    return loaded


def load_or_starter(corpus: str = "auto") -> Corpus:
    """The notebooks' reader: `auto` is Tatoeba German or, only without a network, `starter`."""
    try:
        return load_corpus("tatoeba-deu" if corpus == "auto" else corpus)
    except NoNetworkError:
        if corpus != "auto":
            raise
        log.info(f"Using the {SYNTHETIC_LABEL}: no network, and no deu-eng.zip on disk.")
        return starter_corpus()


def fetch(file_name: str) -> Path:
    """The file from `NMTLIB_DATA` or the cache, else downloaded into the cache."""
    cache = paths.writable("data")
    for folder in (os.environ.get("NMTLIB_DATA") or cache, cache):
        if (found := Path(folder).expanduser() / file_name).is_file():
            return found

    url = f"{os.environ.get('NMTLIB_MIRROR', ANKI_URL).rstrip('/')}/{file_name}"
    advice = f"fetch {url} yourself and put it in {cache} or in the folder NMTLIB_DATA names"
    if os.environ.get("NMTLIB_OFFLINE", "").lower() not in ("", "0", "false"):
        raise NoNetworkError(f"NMTLIB_OFFLINE forbids downloading {file_name}: {advice}")

    import pooch

    pooch.get_logger().setLevel("WARNING")
    log.info(f"Downloading {url}")
    try:
        # The publisher replaces its files every few months, so no hash can be pinned.
        path = Path(pooch.retrieve(url, None, file_name, cache, downloader=_download_zip))
    except (OSError, zipfile.BadZipFile) as error:
        if _caused_by(error, socket.gaierror):
            raise NoNetworkError(f"no network to download {file_name}: {advice}") from None
        raise NmtError(f"the download of {file_name} failed ({error}): {advice}") from None
    receipt = {"url": url, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
    write_atomically(path.with_suffix(".json"), json.dumps(receipt, indent=1))
    return path


def _download_zip(url: str, output_file: str, cache: Any) -> None:
    """Pooch caches the file only if this returns, so an error page is never kept."""
    import pooch

    pooch.HTTPDownloader(
        progressbar=sys.stderr.isatty(),
        chunk_size=2**16,
        timeout=30,
        headers={"User-Agent": f"nmtlib/{__version__}", "Accept": "*/*"},
    )(url, output_file, cache)
    zipfile.ZipFile(output_file).close()


def _caused_by(error: BaseException | None, kind: type[BaseException]) -> bool:
    while error is not None and not isinstance(error, kind):
        error = error.__cause__ or error.__context__
    return error is not None
