"""What every format is read into."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from nmtlib.corpus.cleaning import normalize
from nmtlib.corpus.formats.headers import header_columns
from nmtlib.errors import NmtError

Row = tuple[int, list[str]]  # its number in the file, and its cells
Columns = tuple[list[int], list[int]]  # a side may lie in several, such as en-US and en-GB
SAMPLE_ROWS, TITLE_ROWS, MAX_FIELDS = 1000, 10, 1000


class Table(NamedTuple):
    headings: list[str]
    rows: Iterable[Row]
    usual: Columns | None  # None if the file leaves open which to take


def filled_rows(rows: Iterable[tuple[int, Iterable[str]]]) -> Iterator[Row]:
    return ((n, cells) for n, row in rows if any(cells := [normalize(cell) for cell in row]))


def after_title(rows: Sequence[Row]) -> int:
    """The first row that fills two cells. A title fills one."""
    return next((n for n, (_, row) in enumerate(rows[:TITLE_ROWS]) if sum(map(bool, row)) > 1), 0)


def names_in(columns: Sequence[str] | str | None) -> list[str]:
    if columns is None:
        return []
    names = columns.split(",") if isinstance(columns, str) else columns
    if len(names) != 2 or not all(names := [normalize(str(name)) for name in names]):
        raise NmtError(f"--columns takes the source's and the target's, as in en,de; not {columns}")
    return list(names)


def with_header(rows: Iterable[Row], columns: Sequence[str] | str | None) -> Table:
    """Rows whose first may be a header: one that names languages, roles, or the `columns`."""
    rows = iter(rows)
    sample = list(itertools.islice(rows, SAMPLE_ROWS))
    start = after_title(sample)
    first = sample[start][1] if sample else []
    asked = {name.casefold() for name in names_in(columns) if not name.isdecimal()}
    named = header_columns(first)
    if not named and not asked & {cell.casefold() for cell in first}:
        return Table([], itertools.chain(sample, rows), _first_text_columns(sample[start:]))
    usual = ([named[0]], [named[1]]) if named else None
    return Table(first, itertools.chain(sample[start + 1 :], rows), usual)


def from_records(records: Iterable[tuple[int, Mapping[str, str]]], name: str) -> Table:
    """A column for each key, in the order of their first appearance."""
    keys: dict[str, None] = {}

    def cells(record: Mapping[str, str]) -> list[str]:
        keys.update(dict.fromkeys(record))
        if len(keys) > MAX_FIELDS:
            raise NmtError(f"{name} is over the limit of {MAX_FIELDS:,} fields or languages")
        return [record.get(key, "") for key in keys]

    rows = list(filled_rows((number, cells(record)) for number, record in records))
    return Table(list(keys), rows, None)


def _first_text_columns(rows: list[Row]) -> Columns:
    """The first two columns, passing over any that are empty or hold row numbers."""
    columns = [
        n
        for n in range(min(8, max((len(row) for _, row in rows), default=0)))
        if any(row[n] and not row[n].isdecimal() for _, row in rows if n < len(row))
    ]
    return ([columns[0]], [columns[1]]) if len(columns) > 1 else ([0], [1])
