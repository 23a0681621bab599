"""Telling a header row from a pair of sentences."""

import re
from functools import cache

from babel import Locale
from babel.core import get_global

_ROLES = {
    **dict.fromkeys(("source", "src", "original", "input"), "source"),
    **dict.fromkeys(("target", "tgt", "trg", "translation", "output"), "target"),
}
_FILLER = {"text", "sentence", "sentences", "language", "lang", "segment", "phrase", "words"}
_NAMING_LOCALES = ("en", "de", "fr", "es", "it", "pt", "nl", "ru", "zh", "ja", "ko")


@cache
def _language_codes() -> dict[str, str]:
    """Names and codes of languages (`German`, `Deutsch`, `deu`), each with its short code."""
    codes = {
        name.casefold(): code
        for locale in _NAMING_LOCALES
        for code, name in Locale(locale).languages.items()
        if len(code) == 2
    }
    aliases = {
        alias: code for alias, code in get_global("language_aliases").items() if len(code) == 2
    }
    return codes | aliases | {code: code for code in codes.values()}


def label_of(cell: str) -> str | None:
    """`source`, `target` or a language code, if that is all the cell says."""
    if cell.endswith((".", "!", "?", "。")):
        return None
    cell = re.sub(r"(?<=^[a-z]{2})[-_][a-z]{2,4}$|\(.*\)$", "", cell.casefold())  # en-US, x (y)
    words = [word for word in re.findall(r"[^\W_]+", cell) if word not in _FILLER]
    if len(words) != 1:
        return None
    return _ROLES.get(words[0]) or _language_codes().get(words[0])


def header_columns(row: list[str]) -> tuple[int, int] | None:
    """The source and target columns if `row` is a header, else None."""
    # `id` heads row numbers far more often than Indonesian.
    labels = [None if len(row) > 2 and c.casefold() == "id" else label_of(c) for c in row[:50]]
    if "source" in labels and "target" in labels:
        return labels.index("source"), labels.index("target")
    named = [n for n, label in enumerate(labels) if label]
    # `English` beside `Englisch` is a pair; beside `Deutsch` it is a header.
    if len(named) > 1 and labels[named[0]] != labels[named[1]]:
        return named[0], named[1]
    return None
