"""Corpus files. Each format is read into a `Table`, from which two columns are chosen."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from nmtlib.corpus.formats import delimited, json_lines, tmx, xlsx
from nmtlib.corpus.formats.columns import to_corpus
from nmtlib.corpus.formats.headers import header_columns
from nmtlib.corpus.formats.table import Table, filled_rows, with_header
from nmtlib.corpus.pairs import Corpus
from nmtlib.errors import NmtError
from nmtlib.files import content_suffix, read_aligned_lines

_ANKI_FILE = re.compile(r"([a-z]{3})-eng\.zip")  # English comes first, whatever the name says


class Reading(NamedTuple):
    encoding: str = "utf-8"
    columns: Sequence[str] | str | None = None
    sheet: str | None = None


def read_file(path: Path, reading: Reading) -> Corpus:
    match content_suffix(path):
        case ".tmx":
            table = tmx.read(path, reading.encoding)
        case ".jsonl" | ".ndjson" | ".json":
            table = json_lines.read(path, reading.encoding)
        case ".xlsx" | ".xlsm":
            table = with_header(xlsx.rows(path, reading.sheet), reading.columns)
        case ".xls" | ".ods" | ".numbers" | ".parquet":
            raise NmtError(f"cannot read {path}: save it as .xlsx, .csv or .jsonl")
        case _:
            table = with_header(delimited.rows(path, reading.encoding), reading.columns)
    if (anki := _ANKI_FILE.fullmatch(path.name)) and not table.headings:
        table = table._replace(headings=["en", anki[1]])
    return to_corpus(table, reading.columns, path.name)


def read_aligned(source_file: Path, target_file: Path, reading: Reading) -> Corpus:
    """Line n of one file translates line n of the other. Their suffixes may name languages."""
    files = [source_file, target_file]
    lines = zip(*read_aligned_lines(files, reading.encoding), strict=True)
    rows = list(filled_rows(enumerate(lines, 1)))
    headings = [content_suffix(file).removeprefix(".") for file in files]
    if rows and header_columns(rows[0][1]):
        headings = rows.pop(0)[1]
    return to_corpus(Table(headings, rows, ([0], [1])), reading.columns, source_file.name)


def with_columns(
    corpus: Corpus, languages: tuple[str, str], columns: Sequence[str] | str | None
) -> Corpus:
    """A corpus of known languages, turned round if `columns` names them the other way."""
    table = Table(list(languages), [(1, ["first", "second"])], ([0], [1]))
    (chosen,) = to_corpus(table, columns, corpus.name).pairs
    return corpus if chosen.source == "first" else corpus.reversed()
