"""The batch generator: integer arrays in few shapes, with little padding and flat memory."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nmtlib.config import Config
from nmtlib.corpus.pairs import Pair
from nmtlib.tokenization import BOS, EOS, PAD, Tokenizer, Tokenizers
from nmtlib.training.packing import pack, row_widths

Batch = dict[str, np.ndarray]  # source, previous and labels, each (rows, width) of int32
MAX_BATCH_TOKENS = 8192  # on one side; long sentences get fewer rows, which bounds memory
MAX_ATTENTION_VALUES = 2**27  # Bahdanau's (rows, target, source, units) would outgrow all else


class Sentences:
    """Token ids laid end to end in one array: four bytes a token, whatever the lengths."""

    def __init__(self, tokens: np.ndarray, lengths: np.ndarray) -> None:
        self.tokens, self.lengths, self.starts = tokens, lengths, np.cumsum(lengths) - lengths

    @classmethod
    def encode(cls, texts: Sequence[str], tokenizer: Tokenizer) -> Sentences:
        tokens, lengths = [], []
        for start in range(0, len(texts), 20_000):
            encoded = tokenizer.encode_all(texts[start : start + 20_000])
            lengths.append(np.array([len(ids) + 1 for ids in encoded]))
            tokens.append(np.array([n for ids in encoded for n in (*ids, EOS)], np.int32))
        return cls(np.concatenate(tokens), np.concatenate(lengths))

    def joined(self, members: np.ndarray, row_of: np.ndarray) -> Sentences:
        """The sentences `members`, with those that share a row run together as one."""
        ordered = members[np.argsort(row_of, kind="stable")]
        lengths = self.lengths[ordered]
        index = np.repeat(self.starts[ordered] - (np.cumsum(lengths) - lengths), lengths)
        index += np.arange(len(index))
        return Sentences(self.tokens[index], np.bincount(row_of, self.lengths[members]).astype(int))

    def padded(self, rows: np.ndarray, width: int) -> np.ndarray:
        """(rows, width), padded on the right as cuDNN demands."""
        offsets = np.arange(width)
        tokens = self.tokens.take(self.starts[rows, None] + offsets, mode="clip")
        return np.where(offsets < self.lengths[rows, None], tokens, PAD).astype(np.int32)


class Bucket(NamedTuple):
    members: np.ndarray  # indices of rows
    batches: int
    source_width: int
    target_width: int


class Batches:
    """Pairs in an order fixed by the seed and the epoch.

    A row holds one pair, among others of like lengths; or, given `batch_tokens`, several pairs.
    """

    def __init__(
        self,
        pairs: list[Pair],
        tokenizers: Tokenizers,
        batch_size: int = 64,
        max_shapes: int = 32,
        max_tokens: int | None = None,
        seed: int = 0,
        batch_tokens: int | None = None,
        attention_units: int = 1,
        max_batch_tokens: int = MAX_BATCH_TOKENS,
    ) -> None:
        self.sources = Sentences.encode([pair.source for pair in pairs], tokenizers.source)
        self.targets = Sentences.encode([pair.target for pair in pairs], tokenizers.target)
        self.seed = seed
        lengths = np.stack([self.sources.lengths, self.targets.lengths], axis=1)  # (pairs, 2)
        self.kept = np.flatnonzero(lengths.max(axis=1) <= (max_tokens or np.inf))
        self.lengths = lengths[self.kept]
        self.buckets: list[Bucket] = []
        if batch_tokens and len(self.kept):
            widths = row_widths(self.lengths)
            row_of = pack(self.lengths, widths, np.random.default_rng(seed))
            self.sources = self.sources.joined(self.kept, row_of)
            self.targets = self.targets.joined(self.kept, row_of)
            self._add_bucket(np.arange(row_of.max() + 1), batch_tokens // widths[1], widths)
        else:
            for members in group_by_length(lengths, self.kept, max_shapes, batch_size):
                widths = lengths[members].max(axis=0)
                affordable = MAX_ATTENTION_VALUES // (attention_units * widths.prod())
                rows = min(batch_size, max_batch_tokens // widths.max(), affordable)
                self._add_bucket(members, rows, widths)

    @classmethod
    def for_run(
        cls, pairs: list[Pair], tokenizers: Tokenizers, config: Config, shapes: int, dev: bool
    ) -> Batches:
        """Batches as the model of `config` needs them. Those of the dev side have no seed."""
        model, training = config.model, config.training
        bounds = {}
        if model.architecture == "positionwise":  # it pads every row alike, and is small
            shapes, bounds["max_batch_tokens"] = 1, 4 * MAX_BATCH_TOKENS
        elif model.architecture == "recurrent" and model.attention == "bahdanau":
            bounds["attention_units"] = model.attention_units
        rows, seed = (128, 0) if dev else (training.batch_size, training.seed)
        limit, packed = config.token_limit, training.batch_tokens
        return cls(pairs, tokenizers, rows, shapes, limit, seed, packed, **bounds)

    def _add_bucket(self, members: np.ndarray, rows: int, widths: np.ndarray) -> None:
        batches = math.ceil(len(members) / max(1, rows))
        self.buckets.append(Bucket(members, batches, *widths.tolist()))

    def __len__(self) -> int:
        return sum(bucket.batches for bucket in self.buckets)

    def epoch(self, number: int) -> Iterator[Batch]:
        """Every pair once."""
        rng = np.random.default_rng([self.seed, number])
        plan = [
            (bucket, rows)
            for bucket in self.buckets
            for rows in np.array_split(rng.permutation(bucket.members), bucket.batches)
        ]
        for position in rng.permutation(len(plan)):
            yield self._batch(*plan[position])

    def forever(self, first_epoch: int) -> Iterator[Batch]:
        return itertools.chain.from_iterable(map(self.epoch, itertools.count(first_epoch)))

    def _batch(self, bucket: Bucket, rows: np.ndarray) -> Batch:
        # A batch that is a row short repeats a source, so that the shape stays the same. That
        # row has no labels and adds nothing to the loss. (cuDNN refuses an empty source.)
        filled = np.resize(rows, math.ceil(len(bucket.members) / bucket.batches))
        labels = self.targets.padded(filled, bucket.target_width)
        labels[len(rows) :] = PAD
        return {
            "source": self.sources.padded(filled, bucket.source_width),
            "previous": shift_right(labels),
            "labels": labels,
        }


def share_of(batch: Batch, devices: int, process: int, processes: int) -> Batch:
    """One process's rows, once rows without labels have made the batch divide among the devices."""
    spare = -len(batch["labels"]) % devices
    filled = {
        name: np.pad(array, [(0, spare), (0, 0)], "constant" if name == "labels" else "edge")
        for name, array in batch.items()
    }
    return {name: np.split(array, processes)[process] for name, array in filled.items()}


def shift_right(labels: np.ndarray) -> np.ndarray:
    """What the decoder reads in order to predict each label: the label before it."""
    previous = np.roll(labels, 1, axis=1)
    previous[:, 0] = BOS
    return np.where(previous == EOS, BOS, previous)  # where a row holds several sentences


def group_by_length(
    lengths: np.ndarray, members: np.ndarray, max_groups: int, batch_size: int
) -> list[np.ndarray]:
    """Cut the pairs into groups, each time along the length that saves the most padding.

    Cuts fall on multiples of `batch_size`, so that only one group has a batch that is not full.
    """

    def best_cut(group: np.ndarray) -> tuple[int, list[np.ndarray]]:
        """The positions that the best cut saves, and its parts."""
        best = (0, [group])
        below = np.arange(batch_size, len(group) - batch_size // 2, batch_size)  # possible cuts
        for side in (0, 1) if len(below) else ():
            ordered = group[np.lexsort((lengths[group, 1 - side], lengths[group, side]))]
            width_below = np.maximum.accumulate(lengths[ordered]).sum(axis=1)[below - 1]
            width_above = np.maximum.accumulate(lengths[ordered[::-1]]).sum(axis=1)[::-1]
            saved = below * (width_above[0] - width_below)
            saved += (len(group) - below) * (width_above[0] - width_above[below])
            if saved.max() > best[0]:
                best = (saved.max(), np.split(ordered, [below[saved.argmax()]]))
        return best

    cuts = [best_cut(members)] if len(members) else []
    while 0 < len(cuts) < max_groups:
        cuts.sort(key=lambda cut: cut[0])
        if cuts[-1][0] == 0:
            break
        cuts += map(best_cut, cuts.pop()[1])
    return [np.concatenate(parts) for _, parts in cuts]
