"""The parts of a sentence that may have to be copied rather than translated."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import regex

Kind = Literal["name", "number"]
# Private-use characters. Several of a kind let the model reorder spans.
MARKS: dict[Kind, str] = {"name": "\ue000\ue001\ue002\ue003", "number": "\ue004\ue005\ue006\ue007"}
ANY_MARK = regex.compile("[\ue000-\ue007]")
SYMBOL = r"(?:(?=[\p{So}\p{Co}]|.\ufe0f)\X)"  # an emoji, with whatever is joined to it

_NUMBER = r"\d++(?:[.,:/-]\d++)*+"
_SPAN = regex.compile(
    rf"""
    (?P<opaque>
        (?:https?://|www\.|(?<![\w.-])(?:[\w-]++\.)++\p{{Ll}}{{2,}}/)[!-~\p{{Latin}}]*[\w/=]
      | (?<![\w.+-])[\w.+-]++@\w[\w.-]*\w
      | (?<!\w)[@\#]\p{{L}}\w*+
      | \p{{Sc}}{_NUMBER} | {_NUMBER}\ ?\p{{Sc}}(?!\d)
      | {SYMBOL}++
    )
    | (?P<number>{_NUMBER})
    # Any word but a plain one in lower case: Priya, O'Brien, A4, example.org
    | (?<![\p{{LC}}\p{{M}}_])(?![\p{{Ll}}\p{{M}}]++(?![\p{{Lu}}\d_]|\.\p{{Ll}}{{2}}))
      (?P<word>\p{{LC}}(?:[\p{{LC}}\p{{M}}\d_]|\.(?=\p{{Ll}}{{2}})|'(?=\p{{Lu}}\p{{Ll}}))*+)
    | (?P<word>\p{{Lo}}[\p{{Lo}}\p{{Lm}}\p{{M}}]*+)
    """,
    regex.VERBOSE,
)
_MID_SENTENCE = regex.compile(r"(?<=(?:[\w,;&]|\b\p{Lu}\p{Ll}{1,2}\.) |[\w][-/]|\()")


class Span(NamedTuple):
    text: str
    start: int
    kind: Kind
    is_word: bool  # it may yet be an ordinary word; only a lexicon can tell
    opens: bool  # it begins a sentence or a quotation, where a capital means nothing

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def find_spans(text: str) -> Iterator[Span]:
    for found in _SPAN.finditer(text):
        kind: Kind = "number" if found.lastgroup == "number" else "name"
        opens = not _MID_SENTENCE.match(text, found.start())
        yield Span(found[0], found.start(), kind, found.lastgroup == "word", opens)


def places_of(span: str, text: str) -> list[int]:
    """Where `span` stands whole in `text`. A name may have one more letter, as in `Toms`."""

    def joins(position: int) -> bool:
        character = text[position] if 0 <= position < len(text) else " "
        return character.isdigit() or character.lower() != character.upper()

    def is_whole(start: int) -> bool:
        end = start + len(span)
        if span[-1].isdigit():
            return not joins(start - 1) and not text[end : end + 1].isdigit()
        return not joins(start - 1) and not (joins(end) and (len(span) < 3 or joins(end + 1)))

    places, start = [], text.find(span)
    while start >= 0:
        places += [start] * is_whole(start)
        start = text.find(span, start + len(span))
    return places
