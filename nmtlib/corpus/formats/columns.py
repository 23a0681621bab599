"""Which columns of a table are the source and the target."""

import itertools
from array import array
from collections.abc import Sequence

from nmtlib.corpus.formats.headers import label_of
from nmtlib.corpus.formats.table import Columns, Table, names_in
from nmtlib.corpus.pairs import Corpus, Pair
from nmtlib.errors import NmtError


def to_corpus(table: Table, columns: Sequence[str] | str | None, name: str) -> Corpus:
    rows = iter(table.rows)
    if not (first := next(rows, None)):
        return Corpus(name, [])
    source, target = _choose(table, names_in(columns), name)

    def text(number: int, row: list[str], side: list[int]) -> str:
        if len(side) == 1:
            return row[side[0]] if side[0] < len(row) else ""
        texts = {row[n] for n in side if n < len(row) and row[n]}
        if len(texts) > 1:
            variants = " and ".join(table.headings[n] for n in side)
            raise NmtError(f"{name} has both {variants} at {number:,}: choose with --columns")
        return texts.pop() if texts else ""

    pairs, lines = [], array("q")
    for number, row in itertools.chain([first], rows):
        pairs.append(Pair(text(number, row, source), text(number, row, target)))
        lines.append(number)
    if columns and not any(map(all, pairs)):
        raise NmtError(f"no row of {name} fills both columns {' and '.join(names_in(columns))}")
    return Corpus(name, pairs, lines=lines)


def by_language(headings: list[str]) -> dict[str, list[int]]:
    """The columns of each language, whatever their regions."""
    groups: dict[str, list[int]] = {}
    for number, heading in enumerate(headings):
        groups.setdefault(label_of(heading) or heading.casefold(), []).append(number)
    return groups


def _choose(table: Table, names: list[str], file: str) -> Columns:
    offered = ", ".join(heading[:30] for heading in table.headings[:20])
    if not names:
        if not table.usual:
            raise NmtError(f"{file} has {offered}: name two with --columns SOURCE,TARGET")
        return table.usual
    source, target = (_find(name, table.headings) for name in names)
    for name, found in zip(names, (source, target), strict=True):
        if not found:
            what = (
                f"it has {offered}" if offered else "it has no header, so give numbers, as in 1,2"
            )
            raise NmtError(f"{file} has no column {name}: {what}")
    if set(source) & set(target):
        raise NmtError(f"{' and '.join(names)} are the same column of {file}")
    return source, target


def _find(name: str, headings: list[str]) -> list[int]:
    def plain(text: str) -> str:
        return text.casefold().replace("_", "-")

    if name.isdecimal() and 0 < len(name) < 6:
        return [int(name) - 1] if int(name) else []
    exact = [number for number, heading in enumerate(headings) if plain(heading) == plain(name)]
    language = by_language(headings).get(label_of(name) or "", [])
    # `en` takes `en-US` too. `en-US` takes `en`, and another region only for want of its own.
    bare = [number for number in language if "-" not in plain(headings[number])]
    if "-" in plain(name):
        return exact + [number for number in bare if number not in exact] or language
    return language if len(name) <= 3 and language else exact or language
