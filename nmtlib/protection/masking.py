"""A sentence as people write it, made into one that a model can read; and the way back."""

from collections import Counter, deque
from typing import NamedTuple

import regex

from nmtlib.protection.lexicon import WORD, Lexicon
from nmtlib.protection.spans import ANY_MARK, SYMBOL, Span, find_spans, places_of

_QUOTES = str.maketrans("“”„«»‘", '"""""\'')
_LEADING = regex.compile(rf"(?:{SYMBOL} ?|[-–—•*>#]++ )*+")  # emoji, and the bullets of lists
_TRAILING = regex.compile(rf"(?: ?{SYMBOL})*+")
_FIRST_WORD = regex.compile(r"^([\"'(]*+)(\p{Ll}\w*+)")
_LETTER, _CASELESS = regex.compile(r"\p{L}"), regex.compile(r"\p{Lo}")


class Masked(NamedTuple):
    text: str  # what the model reads; empty if there is nothing to translate
    spans: tuple[tuple[str, str], ...] = ()  # each mark in `text`, with what it stands for
    before: str = ""
    after: str = ""
    shouted: bool = False

    def restore(self, translation: str) -> str:
        """Put the spans back. One whose mark the model lost goes at the end."""
        if self.shouted:
            translation = translation.upper()
        (translation,), lost = self.unmask([translation])
        body = translation.rstrip(".!?")
        translation = " ".join([body, *lost]) + translation[len(body) :]
        return self.before + translation + self.after

    def unmask(self, parts: list[str]) -> tuple[list[str], list[str]]:
        """Each part with its spans back; and the spans left over. A mark too many is dropped."""
        waiting: dict[str, deque[str]] = {}
        for mark, text in self.spans:
            waiting.setdefault(mark, deque()).append(text)

        def span_of(mark: regex.Match[str]) -> str:
            return waiting[mark[0]].popleft() if waiting.get(mark[0]) else ""

        parts = [ANY_MARK.sub(span_of, part) for part in parts]
        return parts, [text for texts in waiting.values() for text in texts]

    def mask_translation(self, translation: str) -> str:
        """Someone else's translation, with this sentence's marks in it."""
        translation = translation.removeprefix(self.before).removesuffix(self.after)
        for mark, text in self.spans:
            for start in places_of(text, translation)[:1]:
                translation = translation[:start] + mark + translation[start + len(text) :]
        return translation


def straighten_quotes(text: str) -> str:
    return text if text.isascii() else text.translate(_QUOTES)


def misplaced_marks(source: str, translation: str) -> int:
    """How many marks a translation lost or made up."""
    marks = set(ANY_MARK.findall(source + translation))
    return sum(abs(source.count(mark) - translation.count(mark)) for mark in marks)


def mask(sentence: str, lexicon: Lexicon) -> Masked:
    before = _LEADING.match(sentence)[0]
    text = sentence[len(before) :]
    last_symbols = [found for found in _TRAILING.finditer(text) if found[0]][-1:]
    after = last_symbols[0][0] if last_symbols and last_symbols[0].end() == len(text) else ""
    text = straighten_quotes(text.removesuffix(after))
    text, shouted = _usual_case(text, lexicon)

    parts, spans, position = [], [], 0
    used: Counter[str] = Counter()
    for span in _spans_to_copy(text, lexicon) if lexicon.kinds else ():
        marks = lexicon.marks(span.kind)
        spans.append((marks[used[marks] % len(marks)], span.text))
        used[marks] += 1
        parts += [text[position : span.start], spans[-1][0]]
        position = span.end
    text = "".join([*parts, text[position:]])
    if not _LETTER.search(text):
        return Masked("", before=sentence)
    if lexicon.capital_first:
        text = _FIRST_WORD.sub(lambda found: found[1] + found[2].capitalize(), text)
    return Masked(text, tuple(spans), before, after, shouted)


def _usual_case(text: str, lexicon: Lexicon) -> tuple[str, bool]:
    """The text with its words cased as in training, and whether it was in capitals."""
    addresses = [span for span in find_spans(text) if not (span.is_word and span.text.isalpha())]
    fixed = {place for span in addresses for place in range(span.start, span.end)}
    words = [found[0] for found in WORD.finditer(text) if found.start() not in fixed]
    if _CASELESS.search(text):  # `TV` in a Chinese sentence is not shouting
        return text, False
    shouted = all(map(str.isupper, words)) and any(len(word) > 1 for word in words)
    headline = len(words) > 3 and all(word[0].isupper() for word in words)

    def recase(found: regex.Match[str]) -> str:
        word = found[0]
        miscased = (word.islower() or word.isupper()) and word not in lexicon
        if found.start() in fixed or not (shouted or headline or miscased):
            return word
        return lexicon.usual_case(word)

    return WORD.sub(recase, text), shouted


def _spans_to_copy(text: str, lexicon: Lexicon) -> list[Span]:
    """Neighbours are joined, so that `Jean-Luc Moreau` is one name, and `12 000` one number."""
    groups: list[list[Span]] = []
    for span in filter(lexicon.must_copy, find_spans(text)):
        last = groups[-1][-1] if groups else None
        gap = text[last.end : span.start] if last else None
        if last and (gap in ("", "-") or (gap == " " and span.kind == last.kind)):
            groups[-1].append(span)
        else:
            groups.append([span])
    return [group[0]._replace(text=text[group[0].start : group[-1].end]) for group in groups]
