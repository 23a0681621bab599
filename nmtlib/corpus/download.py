"""A catalogue's files: found on disk, or else downloaded once."""

import gzip
import hashlib
import itertools
import json
import os
import socket
import sys
import tarfile
import tempfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from nmtlib import __version__, paths
from nmtlib.errors import NmtError, NoNetworkError
from nmtlib.files import PARTIAL_SUFFIX, iter_bytes, write_atomically
from nmtlib.log import log


class Remote(NamedTuple):
    """A zip, kept as it is; or text, kept as .gz: the files at `urls`, one after another."""

    name: str  # within a data folder
    urls: tuple[str, ...]
    member: str | None = None  # the file to take, where the address is that of a tar archive
    lines: int | None = None  # how many of its first lines to keep


def fetch(*files: Remote) -> list[Path]:
    """Each file from `NMTLIB_DATA` or the cache, else downloaded into the cache."""
    cache = paths.writable("data")
    folders = [Path(os.environ.get("NMTLIB_DATA") or cache).expanduser(), cache]

    def on_disk(file: Remote) -> Path | None:
        return next(filter(Path.is_file, (folder / file.name for folder in folders)), None)

    if missing := [file for file in files if not on_disk(file)]:
        _download_all(missing, cache)
    return [on_disk(file) or cache / file.name for file in files]


def _download_all(files: list[Remote], cache: Path) -> None:
    def advice(file: Remote) -> str:
        urls = " and ".join(map(_mirrored, file.urls))
        where = f"in {cache} or in the folder NMTLIB_DATA names"
        if file.name.endswith(".zip"):
            return f"fetch {urls} yourself and put it {where}"
        part = f"the first {file.lines:,} lines of {file.member}" if file.lines else "the text"
        return f"fetch {urls} yourself and save {part}, gzipped, as {file.name} {where}"

    if paths.offline():
        first = files[0]
        raise NoNetworkError(f"NMTLIB_OFFLINE forbids downloading {first.name}: {advice(first)}")
    cache.mkdir(parents=True, exist_ok=True)
    # One folder for all, as two files may come from one archive.
    with tempfile.TemporaryDirectory(PARTIAL_SUFFIX, ".", cache) as scratch:
        for file in files:
            urls = list(map(_mirrored, file.urls))
            try:
                parts = [_content(file, _download(url, scratch)) for url in urls]
            except (OSError, EOFError, KeyError, zlib.error, *_BAD_ARCHIVE) as error:
                if _caused_by(error, socket.gaierror):
                    why = f"no network to download {file.name}: {advice(file)}"
                    raise NoNetworkError(why) from None
                why = f"the download of {file.name} failed ({error}): {advice(file)}"
                raise NmtError(why) from None
            content, path = b"".join(parts), cache / file.name
            path.parent.mkdir(exist_ok=True)
            write_atomically(path, gzip.compress(content) if path.suffix == ".gz" else content)
            receipt = {"url": " ".join(urls), "sha256": hashlib.sha256(content).hexdigest()}
            write_atomically(path.with_suffix(".json"), json.dumps(receipt, indent=1))


_BAD_ARCHIVE = (zipfile.BadZipFile, tarfile.TarError, NmtError)


def _mirrored(url: str) -> str:
    mirror = os.environ.get("NMTLIB_MIRROR")
    return f"{mirror.rstrip('/')}/{PurePosixPath(url).name}" if mirror else url


def _download(url: str, folder: str) -> Path:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    if not (path := Path(folder, PurePosixPath(url).name)).exists():
        log.info(f"Downloading {url}")
        downloader = pooch.HTTPDownloader(
            progressbar=sys.stderr.isatty(),
            chunk_size=2**16,
            timeout=30,
            headers={"User-Agent": f"nmtlib/{__version__}", "Accept": "*/*"},
        )
        # Anki's publisher replaces its files every few months, so no hash can be pinned.
        pooch.retrieve(url, None, path.name, folder, downloader=downloader)
    return path


def _content(file: Remote, download: Path) -> bytes:
    """What to keep of a download. An error page in its place raises."""
    if file.name.endswith(".zip"):
        zipfile.ZipFile(download).close()
        return download.read_bytes()
    if file.member:
        with tarfile.open(download) as archive:
            text = b"".join(itertools.islice(archive.extractfile(file.member) or (), file.lines))
    else:
        text = b"".join(iter_bytes(download))
    if not text.strip() or text.lstrip()[:15].lower().startswith((b"<html", b"<!doctype html")):
        raise OSError("it is empty, or a web page")
    return text.removesuffix(b"\n") + b"\n"


def _caused_by(error: BaseException | None, kind: type[BaseException]) -> bool:
    while error is not None and not isinstance(error, kind):
        error = error.__cause__ or error.__context__
    return error is not None
