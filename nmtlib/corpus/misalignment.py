"""Ranges of rows in which the targets have slipped against their sources.

A rough dictionary is learned from the corpus itself. A range is misaligned where sources keep
matching a target some rows away better than their own, by that dictionary and by length.
"""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nmtlib.corpus.pairs import Pair

FURTHEST_SHIFT = 8  # rows
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]|\w{1,6}|[?!]")  # long ones in parts
_LEARN_FROM, _LONGEST, _BLOCK = 30_000, 250, 50_000  # pairs, characters, pairs
_BITS = 512
_MARGIN, _EVIDENCE = 0.05, 4.0  # what a row must gain to count, and what a range must add up to


class Slip(NamedTuple):
    start: int  # indices of pairs
    stop: int
    shift: int  # a source's translation stands this many rows further down


def find_slips(pairs: Sequence[Pair]) -> list[Slip]:
    sources, targets = [pair.source for pair in pairs], [pair.target for pair in pairs]
    step = 1 + len(pairs) // _LEARN_FROM
    partners, target_ids = _dictionary(sources[::step], targets[::step])
    wanted, held = _signatures(sources, partners), _signatures(targets, target_ids)
    sizes = [np.bitwise_count(side).sum(axis=1) for side in (wanted, held)]
    lengths = [np.log(np.fromiter(map(len, side), float) + 3) for side in (sources, targets)]
    lengths = [side - np.median(side) for side in lengths]

    def match(shift: int) -> np.ndarray:
        """For each source, from 0 to 1.5: how well the target `shift` rows down fits it."""
        shared = np.bitwise_count(wanted & np.roll(held, -shift, axis=0)).sum(axis=1)
        words = shared / np.sqrt((sizes[0] + 1.0) * (np.roll(sizes[1], -shift) + 1))
        return words + 0.5 * np.exp(-4 * np.abs(lengths[0] - np.roll(lengths[1], -shift)))

    own, found = match(0), []
    for distance in range(1, min(FURTHEST_SHIFT + 1, len(pairs) // 2)):
        for shift in (distance, -distance):
            found += [(*run, shift) for run in _rising_runs(match(shift) - own - _MARGIN)]
    slips: list[Slip] = []
    taken = np.zeros(len(pairs), bool)
    for _, start, stop, shift in sorted(found, reverse=True):  # the strongest claim wins
        if taken[start:stop].mean() < 0.5:
            taken[start:stop] = True
            # The rows that the translations have slipped into are wrong too.
            slips.append(
                Slip(max(0, start + min(0, shift)), min(len(pairs), stop + max(0, shift)), shift)
            )
    return sorted(slips)


def _words(text: str) -> list[str]:
    return _WORD.findall(text[:_LONGEST].lower())


def _dictionary(sources: list[str], targets: list[str]) -> tuple[dict[str, int], dict[str, int]]:
    """For source words, the id of the target word that goes with each best (by Dice's measure);
    and the ids of those target words."""
    sides = []
    for texts in (sources, targets):
        rows = [dict.fromkeys(_words(text)) for text in texts]
        counts = Counter(itertools.chain.from_iterable(rows))
        ids = {word: n for n, word in enumerate(w for w, count in counts.items() if count > 2)}
        numbered = [np.array([ids[word] for word in row if word in ids], int) for row in rows]
        sides.append((list(ids), np.array([counts[word] for word in ids]), numbered))
    (words, seen, source_rows), (target_words, target_seen, target_rows) = sides
    width = max(1, len(target_words))
    meetings = [
        np.add.outer(s * width, t).ravel() for s, t in zip(source_rows, target_rows, strict=True)
    ]
    keys, together = np.unique(np.concatenate(meetings), return_counts=True)
    source, target = np.divmod(keys, width)
    dice = 2 * together / (seen[source] + target_seen[target])
    order = np.argsort(dice)  # so that a word's best partner is written last
    order = order[(dice[order] > 0.15) & (together[order] > 2)]
    partners = {words[s]: int(t) for s, t in zip(source[order], target[order], strict=True)}
    return partners, {target_words[n]: n for n in partners.values()}


def _signatures(texts: list[str], ids: dict[str, int]) -> np.ndarray:
    """(texts, _BITS / 64): a bit set for the id of each known word, so that sets compare fast."""
    blocks = []
    for some in itertools.batched(texts, _BLOCK, strict=False):
        rows = list(map(_words, some))
        words = itertools.chain.from_iterable(rows)
        found = np.fromiter(map(ids.get, words, itertools.repeat(-1)), int)
        owners = np.repeat(np.arange(len(rows)), list(map(len, rows)))
        bits = np.zeros((len(rows), _BITS), bool)
        bits[owners[found >= 0], found[found >= 0] % _BITS] = True
        blocks.append(np.packbits(bits, axis=1).view(np.uint64))
    return np.concatenate(blocks)


def _rising_runs(gains: np.ndarray) -> list[tuple[float, int, int]]:
    """Stretches over which the gains add up to `_EVIDENCE` or more: (sum, start, stop)."""
    total = np.concatenate([[0], np.cumsum(gains)])
    height = total - np.minimum.accumulate(total)  # above the lowest point so far (CUSUM)
    floors = np.flatnonzero(height == 0)
    ends = np.append(floors[1:], len(height))
    runs = []
    for number in np.flatnonzero(np.maximum.reduceat(height, floors) >= _EVIDENCE):
        # After a peak the height takes long to drain, and a further range may lie in that fall.
        low = peak = floors[number]
        for at in range(low, ends[number] + 1):
            if at == ends[number] or height[at] < max(height[low], height[peak] - _EVIDENCE):
                if height[peak] - height[low] >= _EVIDENCE:
                    runs.append((float(height[peak] - height[low]), int(low), int(peak)))
                low = peak = at
            elif height[at] > height[peak]:
                peak = at
    return runs
