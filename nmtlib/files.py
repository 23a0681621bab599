"""Reading text files within stated limits, and writing files all at once or not at all."""

import codecs
import gzip
import os
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

import webencodings

from nmtlib.errors import NmtError

MAX_LINE_CHARACTERS = 1_000_000
MAX_FILE_BYTES = 4 * 2**30
# An archive may unpack to 100 times its size, or to 32 MB if that is more. Real text: 3 to 10.
MAX_EXPANSION, ALWAYS_ALLOWED_BYTES = 100, 32 * 2**20
PARTIAL_SUFFIX = ".partial"


def read_lines(path: str | Path | None, encoding: str = "utf-8") -> list[str]:
    return list(iter_lines(path, encoding))


def iter_lines(path: str | Path | None, encoding: str = "utf-8") -> Iterator[str]:
    """The lines of a plain, .gz or .zip file, or of standard input (`None`).

    Only a line feed ends a line. `str.splitlines` would also cut at U+2028, U+0085 and form
    feeds, and shift one side of a corpus against the other.
    """
    waiting: list[str] = []  # the text since the last line feed
    open_line, has_line_feeds = 0, False
    for part in iter_text(path, encoding):
        last_break = max(part.rfind("\n"), part.rfind("\r"))
        open_line = open_line + len(part) if last_break < 0 else len(part) - last_break
        if open_line > MAX_LINE_CHARACTERS:
            raise NmtError(
                f"{_name(path)} has a line over the limit of {MAX_LINE_CHARACTERS:,} characters"
            )
        waiting.append(part)
        if "\n" in part:
            *lines, rest = "".join(waiting).replace("\r\n", "\n").split("\n")
            waiting, has_line_feeds = [rest], True
            yield from lines
    # Old Mac files end lines with CR alone.
    *lines, rest = "".join(waiting).split("\n" if has_line_feeds else "\r")
    yield from [*lines, rest] if rest else lines


def iter_text(path: str | Path | None, encoding: str = "utf-8") -> Iterator[str]:
    """The text of a file, in parts of any length."""
    try:
        codec = webencodings.Encoding(encoding, codecs.lookup(encoding))
        "".encode(encoding)  # refuses codecs, such as `hex`, that are not text encodings
    except LookupError:
        raise NmtError(f"unknown --encoding {encoding!r}") from None
    advice = "name its encoding with --encoding (such as cp1252, gbk or utf-16-le)"
    try:
        for part in webencodings.iter_decode(iter_bytes(path), codec, "strict")[0]:
            if "\0" in part:
                raise NmtError(f"{_name(path)} holds NUL characters: if it is text, {advice}")
            yield part
    except UnicodeError:
        raise NmtError(f"{_name(path)} is not {encoding} text: {advice}") from None


def iter_bytes(path: str | Path | None) -> Iterator[bytes]:
    total = 0
    with _reading(path), _open_binary(path) as (stream, limit):
        while chunk := stream.read(2**16):
            total += len(chunk)
            check_size(total, limit, path)
            yield chunk


def content_suffix(path: str | Path) -> str:
    """What kind of file this is or holds: `.tmx` for `memory.TMX.gz`."""
    path = Path(path).expanduser()
    if path.suffix.lower() == ".zip":
        with _reading(path), zipfile.ZipFile(path) as archive:
            return Path(_only_text(archive)).suffix.lower()
    return Path(path.name.lower().removesuffix(".gz")).suffix


def unpacked_limit(packed_bytes: int) -> int:
    return min(MAX_FILE_BYTES, max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * packed_bytes))


def check_size(size: int, limit: int, path: str | Path | None) -> None:
    if size > limit:
        raise NmtError(
            f"{_name(path)} is over the limit of {limit // 2**20:,} MB of text "
            f"(4 GB a file; {MAX_EXPANSION} times its packed size for an archive)"
        )


def read_aligned_lines(paths: list[Path], encoding: str = "utf-8") -> list[list[str]]:
    """The lines of files that must be equally long, but for blank lines at the end."""
    files = [read_lines(path, encoding) for path in paths]
    shortest, shared = min(zip(paths, map(len, files), strict=True), key=lambda file: file[1])
    for path, lines in zip(paths, files, strict=True):
        if any(line.strip() for line in lines[shared:]):
            raise NmtError(
                f"{path} has {len(lines):,} lines but {shortest} has {shared:,}: "
                "aligned files need the same number"
            )
    return [lines[:shared] for lines in files]


def _name(path: str | Path | None) -> str:
    return "standard input" if path is None else str(path)


@contextmanager
def _reading(path: str | Path | None) -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, zipfile.BadZipFile, gzip.BadGzipFile, RuntimeError) as error:
        raise NmtError(f"{_name(path)} cannot be unpacked: {error}") from None
    except OSError as error:
        raise NmtError(f"cannot read {_name(path)}: {error.strerror}") from None


@contextmanager
def _open_binary(path: str | Path | None) -> Iterator[tuple[IO[bytes] | gzip.GzipFile, int]]:
    """An open stream, and the most bytes that it may yield."""
    if path is None:
        yield sys.stdin.buffer, MAX_FILE_BYTES
        return
    path = Path(path).expanduser()
    unpacked = unpacked_limit(path.stat().st_size)
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive, archive.open(_only_text(archive)) as member:
            yield member, unpacked
    elif path.suffix.lower() == ".gz":
        with gzip.open(path) as packed:
            yield packed, unpacked
    else:
        with path.open("rb") as plain:
            yield plain, MAX_FILE_BYTES


def _only_text(archive: zipfile.ZipFile) -> str:
    """The archive's one data file, passing over Anki's `_about.txt`, notes and macOS debris."""
    names = [
        name
        for name in archive.namelist()
        if not name.endswith("/")
        and not name.startswith("__MACOSX/")
        and not PurePosixPath(name).name.lower().startswith(("_about", ".", "readme", "licen"))
    ]
    if len(names) != 1:
        raise NmtError(
            f"{archive.filename} holds {len(names)} data files, not one: unpack it and name a file"
        )
    return names[0]


def write_atomically(path: Path, content: bytes | str) -> None:
    with replacing(path) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A stream that replaces `path` in one step, so a kill or a full disk leaves the old file."""
    if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
        with path.open("wb") as device:
            yield device
        return
    with replacing_by_name(path) as partial, partial.open("wb") as stream:
        yield stream


@contextmanager
def replacing_by_name(path: Path) -> Iterator[Path]:
    """As `replacing`, for a library that wants the name of a file to write."""
    path = path.resolve()
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        partial.touch()
        mode = (path if path.exists() else partial).stat().st_mode
        yield partial
        with partial.open("ab") as written:
            os.fsync(written.fileno())
        partial.chmod(mode)
        partial.replace(path)
    except OSError as error:
        raise NmtError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if partial.exists():
            partial.unlink()
