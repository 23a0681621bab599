"""Corpus files: one table (tab-separated or CSV), or two aligned files."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from nmtlib.corpus.cleaning import normalize
from nmtlib.corpus.headers import header_columns
from nmtlib.corpus.pairs import Pair
from nmtlib.errors import NmtError
from nmtlib.files import MAX_LINE_CHARACTERS, read_aligned_lines, read_lines

Row = list[str]
_SAMPLE_ROWS = 1000
_TITLE_ROWS = 10
_SPREADSHEET_CELL = r'(?:"(?:[^"\t]|"")*+"|[^"\t\n]*+)'
_SPREADSHEET_FILE = re.compile(rf"{_SPREADSHEET_CELL}(?:[\t\n]{_SPREADSHEET_CELL})*+")
_QUOTED_TAB = re.compile(r'(?:^|\t)"(?:[^"\t]|"")*+\t(?:[^"]|"")*+"(?:\t|$)')
_NOT_A_SENTENCE = re.compile(r"\d*")  # a row number, or nothing


def read_aligned(source_file: Path, target_file: Path, encoding: str = "utf-8") -> list[Pair]:
    """Line n of one file translates line n of the other."""
    sources, targets = read_aligned_lines([source_file, target_file], encoding)
    rows = _filled_rows(zip(sources, targets, strict=True))
    if rows and header_columns(rows[0]):
        del rows[0]
    return [Pair(*row) for row in rows]


def read_table(path: Path, encoding: str = "utf-8") -> list[Pair]:
    """A row holds a source, a target, and perhaps more cells (Anki's attribution)."""
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    lines = read_lines(path, encoding)
    sample = list(itertools.islice(filter(str.strip, lines), _SAMPLE_ROWS))
    is_tabbed = 3 * sum("\t" in line for line in sample) >= len(sample)
    rows = _tab_rows(lines) if is_tabbed else _csv_rows(lines, sample, path)

    start = _after_title(rows)
    if rows and (columns := header_columns(rows[start])):
        rows = rows[start + 1 :]
    else:
        columns = _first_text_columns(rows[start : start + _SAMPLE_ROWS])
    return [Pair(*(row[n] if n < len(row) else "" for n in columns)) for row in rows]


def _filled_rows(rows: Iterable[Iterable[str]]) -> list[Row]:
    return [cells for row in rows if any(cells := [normalize(cell) for cell in row])]


def _after_title(rows: list[Row]) -> int:
    """The first row that fills two cells. A title fills one."""
    return next((n for n, row in enumerate(rows[:_TITLE_ROWS]) if sum(map(bool, row)) > 1), 0)


def _parse_quoted(lines: list[str], delimiter: str) -> list[Row]:
    ended = (line.replace("\r", " ") + "\n" for line in lines)
    return _filled_rows(csv.reader(ended, delimiter=delimiter, strict=True, skipinitialspace=True))


def _tab_rows(lines: list[str]) -> list[Row]:
    """Quotes are text, unless the whole file is quoted the way a spreadsheet does it."""
    text = "\n".join(lines)
    if '"' in text and _SPREADSHEET_FILE.fullmatch(text):
        cells = [cell for cell in re.findall(_SPREADSHEET_CELL, text) if cell]
        quoted = [cell[1:-1] for cell in cells if cell[0] == '"']
        bare = [cell for cell in cells if cell[0] != '"']
        escapes = any('""' in cell or "\n" in cell for cell in quoted)
        quotes_all_text = all(_NOT_A_SENTENCE.fullmatch(cell) for cell in bare)
        quotes_commas = all("," in cell for cell in quoted) and not any("," in c for c in bare)
        if escapes or quotes_all_text or quotes_commas:
            return _parse_quoted(lines, "\t")
    rows = [line.split("\t") for line in lines]
    if '"' in text:  # a row wider than any without quotes may hold a tab inside a quoted cell
        usual = max((len(rows[n]) for n, line in enumerate(lines) if '"' not in line), default=0)
        for n, line in enumerate(lines):
            if 1 < usual < len(rows[n]) and _QUOTED_TAB.search(line):
                (cells,) = csv.reader([line.replace("\r", " ")], delimiter="\t")
                rows[n] = cells if len(cells) == usual else rows[n]
    return _filled_rows(rows)


def _csv_rows(lines: list[str], sample: list[str], path: Path) -> list[Row]:
    if re.fullmatch(r"sep=.", sample[0]):  # Excel's own note of the delimiter
        delimiters, lines = [sample[0][-1]], lines[lines.index(sample[0]) + 1 :]
    else:
        delimiters = [mark for mark in ",;" if 2 * sum(mark in s for s in sample) >= len(sample)]
    readings, problem = [], "its rows have no tab between source and target"
    for delimiter in delimiters:
        try:
            rows = _parse_quoted(lines, delimiter)
        except csv.Error as error:
            problem = f"its quotes do not pair up as CSV ({error})"
            continue
        start = _after_title(rows)
        widths = Counter(len(row) for row in rows[start:])
        if len(widths) == 1 and 1 not in widths:
            readings.append(rows)
        elif widths:
            usual = widths.most_common(1)[0][0]
            odd = next((row for row in rows[start:] if len(row) != usual), rows[0])
            problem = f"{delimiter!r} cuts its rows unevenly, as at {delimiter.join(odd)[:60]!r}"
    if len(readings) == 1:
        return readings[0]
    if readings:
        problem = "both commas and semicolons could separate its columns"
    raise NmtError(
        f"cannot read pairs from {path}: {problem}. Save it tab-separated, "
        "or give the target file too if it holds one language"
    )


def _first_text_columns(rows: list[Row]) -> tuple[int, int]:
    """The first two columns, passing over any of row numbers."""
    columns = [
        n
        for n in range(min(8, max(map(len, rows), default=0)))
        if not all(_NOT_A_SENTENCE.fullmatch(row[n]) for row in rows if n < len(row))
    ]
    return (columns[0], columns[1]) if len(columns) > 1 else (0, 1)
