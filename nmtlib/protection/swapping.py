"""Training pairs that teach a model to carry marks across, and to do without a full stop."""

import random

from nmtlib.corpus.pairs import Pair
from nmtlib.protection.lexicon import Lexicon
from nmtlib.protection.masking import straighten_quotes
from nmtlib.protection.spans import MARKS, find_spans, places_of

RARE_SHARE = 0.75  # of the spans that translating would protect; the rest teach plain copying
FAMILIAR_SHARE = 0.15  # of other names, which show a mark in every kind of sentence
NO_STOP_SHARE = 0.04
_STOPS = ".!?。！？"


def with_swaps(pairs: list[Pair], lexicon: Lexicon, seed: int) -> list[Pair]:
    rng = random.Random(seed)
    return [_without_stop(_swap(pair, lexicon, rng), rng) for pair in pairs]


def _swap(pair: Pair, lexicon: Lexicon, rng: random.Random) -> Pair:
    source, target = straighten_quotes(pair.source), pair.target
    for span in reversed(list(find_spans(source))):
        share = RARE_SHARE if lexicon.must_copy(span) else FAMILIAR_SHARE
        if span.kind not in lexicon.kinds or rng.random() > share or lexicon.is_ordinary(span):
            continue
        free = [mark for mark in MARKS[span.kind] if mark not in source]
        places = places_of(span.text, target)
        if free and len(places) == len(places_of(span.text, pair.source)) == 1:
            mark = rng.choice(free)
            source = source[: span.start] + mark + source[span.end :]
            target = target[: places[0]] + mark + target[places[0] + len(span.text) :]
    return pair if (source, target) == pair else Pair(source, target)


def _without_stop(pair: Pair, rng: random.Random) -> Pair:
    if rng.random() > NO_STOP_SHARE:
        return pair
    bare = Pair(*(text.rstrip(_STOPS).rstrip() for text in pair))
    return (
        bare if all(0 < len(new) < len(old) for new, old in zip(bare, pair, strict=True)) else pair
    )
