"""Cutting a line into pieces of the size that a model was trained on."""

import math
import re

from nmtlib.tokenization import Tokenizer

_CLOSERS = "\"'”“’«»)\\]」』"
_SENTENCE_END = re.compile(rf"(?<![.!?…])[.!?…]++[{_CLOSERS}]*+ |[。！？]++[{_CLOSERS}]*+ ?")
# An initial, a dotted or vowelless abbreviation (U.S., Mrs.), a title, or an ordinal (3. Mai).
_ABBREVIATION = re.compile(
    r"(?:^|\s)[\"'(“„]?"
    r"(?:[A-HJ-Z]|(?:\w\.)+\w|[A-Z][b-df-hj-np-tv-xz]{1,3}|Prof|Gen|Rev|vs|\d\d?)\. $"
)


def split_sentences(line: str) -> list[str]:
    """The sentences of a normalised line. A doubtful full stop does not cut."""
    sentences, start = [], 0
    for mark in _SENTENCE_END.finditer(line):
        end = mark.end()
        if line[end : end + 1].islower() or _ABBREVIATION.search(line, max(start, end - 16), end):
            continue
        sentences.append(line[start:end].strip())
        start = end
    return list(filter(None, [*sentences, line[start:].strip()]))


def split_tokens(ids: list[int], limit: int, tokenizer: Tokenizer) -> list[list[int]]:
    """Runs of at most `limit` ids, about equally long, cut between words where there are any."""
    if len(ids) <= limit:
        return [ids]
    word_starts = {span.start for span in tokenizer.word_spans(ids)}
    runs, start = [], 0
    while (left := len(ids) - start) > limit:
        ideal = start + math.ceil(left / math.ceil(left / limit))
        end = next((n for n in range(ideal, start, -1) if n in word_starts), ideal)
        runs.append(ids[start:end])
        start = end
    return [*runs, ids[start:]]
