import random
from collections import Counter

import numpy as np
import pytest

from nmtlib.config import TokenizerConfig
from nmtlib.corpus.pairs import Pair
from nmtlib.tokenization import BOS, EOS, PAD, fit_tokenizers
from nmtlib.training.batches import MAX_ATTENTION_VALUES, MAX_BATCH_TOKENS, Batches


def make_batches(pairs, **options):
    tokenizers = fit_tokenizers(pairs, TokenizerConfig(kind="words"))
    return Batches(pairs, tokenizers, **options), tokenizers


@pytest.fixture(scope="module")
def many_lengths():
    rng = random.Random(0)
    lengths = [*range(1, 201), *(rng.randint(1, 30) for _ in range(1803))]
    return [
        Pair(f"s{i} " + "a " * n + "z", f"t{i} " + "b " * n + "z") for i, n in enumerate(lengths)
    ]


@pytest.mark.parametrize("batch_size", [1, 7, 64, 5000])
def test_an_epoch_holds_every_pair_once(many_lengths, batch_size):
    batches, (source, target) = make_batches(many_lengths, batch_size=batch_size)
    epoch = list(batches.epoch(0))
    seen = [
        Pair(source.decode(ids), target.decode(labels))
        for batch in epoch
        for ids, labels in zip(batch["source"], batch["labels"], strict=True)
        if labels.any()
    ]
    assert Counter(seen) == Counter(many_lengths)
    assert len(epoch) == len(batches)
    assert all(
        len(b["source"]) <= batch_size and b["source"].size <= MAX_BATCH_TOKENS for b in epoch
    )


def test_wide_attention_gets_fewer_long_rows(many_lengths):
    def largest(**options):
        epoch = make_batches(many_lengths, **options)[0].epoch(0)
        return max(1024 * batch["source"].size * batch["labels"].shape[1] for batch in epoch)

    assert largest(attention_units=1024) <= MAX_ATTENTION_VALUES < largest()


def test_every_batch_meets_cudnns_conditions(many_lengths):
    for batch in make_batches(many_lengths)[0].epoch(0):
        real = batch["source"] != PAD
        assert real[:, 0].all(), "an empty row"
        assert (real[:, :-1] >= real[:, 1:]).all(), "padding before a token"
        assert all(array.dtype == np.int32 for array in batch.values())


def test_the_decoder_reads_the_label_before():
    batch = next(make_batches([Pair("a", "x y"), Pair("a", "x")])[0].epoch(0))
    row = batch["labels"][:, 2].argmax()
    assert batch["labels"][row].tolist() == [4, 5, EOS]
    assert batch["previous"][row].tolist() == [BOS, 4, 5]


def test_200_lengths_make_few_shapes(many_lengths):
    batches, _ = make_batches(many_lengths, max_shapes=6)
    shapes = {(b["source"].shape, b["labels"].shape) for n in range(3) for b in batches.epoch(n)}
    assert len(shapes) <= 6


def test_little_padding(starter):
    epoch = list(make_batches(starter.pairs)[0].epoch(0))
    for side in ("source", "labels"):
        assert sum((b[side] == PAD).sum() for b in epoch) < 0.05 * sum(b[side].size for b in epoch)


def test_the_order_depends_on_seed_and_epoch_alone(small_corpus):
    def order(seed, epoch):
        batches, _ = make_batches(small_corpus.pairs, seed=seed)
        return [batch["source"].tolist() for batch in batches.epoch(epoch)]

    assert order(0, 1) == order(0, 1)
    assert order(0, 0) != order(0, 1) != order(1, 1)


def test_overlong_pairs_are_left_out(many_lengths):
    batches, _ = make_batches(many_lengths[:200], max_tokens=50)
    assert len(batches.kept) == 47  # three more tokens than `a`s
