"""Text files of pairs: tab-separated, or CSV."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from nmtlib.corpus.formats.table import SAMPLE_ROWS, Row, after_title, filled_rows
from nmtlib.errors import NmtError
from nmtlib.files import MAX_LINE_CHARACTERS, read_lines

_SPREADSHEET_CELL = r'(?:"(?:[^"\t]|"")*+"|[^"\t\n]*+)'
_SPREADSHEET_FILE = re.compile(rf"{_SPREADSHEET_CELL}(?:[\t\n]{_SPREADSHEET_CELL})*+")
_QUOTED_TAB = re.compile(r'(?:^|\t)"(?:[^"\t]|"")*+\t(?:[^"]|"")*+"(?:\t|$)')


def rows(path: Path, encoding: str) -> Iterable[Row]:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    lines = read_lines(path, encoding)
    sample = list(itertools.islice(filter(str.strip, lines), SAMPLE_ROWS))
    if 3 * sum("\t" in line for line in sample) < len(sample):
        return _csv_rows(lines, sample, path)
    try:
        return list(_parse_quoted(lines, "\t")) if _is_quoted(lines) else _tab_rows(lines)
    except csv.Error as error:
        raise NmtError(f"cannot read pairs from {path}: {error}") from None


def _parse_quoted(lines: list[str], delimiter: str) -> Iterator[Row]:
    ended = (line.replace("\r", " ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, strict=True, skipinitialspace=True)
    first_lines = (reader.line_num + 1 for _ in itertools.count())
    return filled_rows(zip(first_lines, reader, strict=False))


def _is_quoted(lines: list[str]) -> bool:
    """Between tabs, quotes are text, unless the whole file is quoted as a spreadsheet does it."""
    text = "\n".join(lines)
    if '"' not in text or not _SPREADSHEET_FILE.fullmatch(text):
        return False
    cells = [cell for cell in re.findall(_SPREADSHEET_CELL, text) if cell]
    quoted = [cell[1:-1] for cell in cells if cell[0] == '"']
    bare = [cell for cell in cells if cell[0] != '"']
    escapes = any('""' in cell or "\n" in cell for cell in quoted)
    quotes_all_text = all(map(str.isdecimal, bare))
    quotes_commas = all("," in cell for cell in quoted) and not any("," in cell for cell in bare)
    return escapes or quotes_all_text or quotes_commas


def _tab_rows(lines: list[str]) -> Iterator[Row]:
    usual = 1 + max((line.count("\t") for line in lines if '"' not in line), default=0)

    def cells(line: str) -> list[str]:
        plain = line.split("\t")
        # A row wider than any without quotes may hold a tab inside a quoted cell.
        if 1 < usual < len(plain) and _QUOTED_TAB.search(line):
            (unquoted,) = csv.reader([line.replace("\r", " ")], delimiter="\t")
            return unquoted if len(unquoted) == usual else plain
        return plain

    return filled_rows(enumerate(map(cells, lines), 1))


def _csv_rows(lines: list[str], sample: list[str], path: Path) -> list[Row]:
    if re.fullmatch(r"sep=.", sample[0]):  # Excel's own note of the delimiter
        delimiters, lines[lines.index(sample[0])] = [sample[0][-1]], ""
    else:
        delimiters = [mark for mark in ",;" if 2 * sum(mark in s for s in sample) >= len(sample)]
    readings, problem = [], "its rows have no tab between source and target"
    for delimiter in delimiters:
        try:
            found = list(_parse_quoted(lines, delimiter))
        except csv.Error as error:
            problem = f"its quotes do not pair up as CSV ({error})"
            continue
        body = found[after_title(found) :]
        widths = Counter(len(row) for _, row in body)
        if len(widths) == 1 and 1 not in widths:
            readings.append(found)
        elif widths:
            usual = widths.most_common(1)[0][0]
            line, odd = next(((n, row) for n, row in body if len(row) != usual), body[0])
            example = f"line {line:,}: {delimiter.join(odd)[:60]!r}"
            problem = f"{delimiter!r} cuts its rows unevenly, as at {example}"
    if len(readings) == 1:
        return readings[0]
    if readings:
        problem = "both commas and semicolons could separate its columns"
    raise NmtError(
        f"cannot read pairs from {path}: {problem}. Save it tab-separated, "
        "or give the target file too if it holds one language"
    )
