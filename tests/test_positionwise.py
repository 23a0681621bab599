import numpy as np
import pytest

import nmtlib
from nmtlib.backend import to_numpy
from nmtlib.config import Sizes
from nmtlib.corpus.splits import split_corpus
from nmtlib.models import build_model
from nmtlib.tokenization import EOS, PAD
from nmtlib.training.loss import masked_totals

SMALL = {"model.units": 24, "model.dense_units": 32, "model.positions": 8}


def config(settings, **shortcuts):
    return nmtlib.make_config("positionwise", settings=SMALL | settings, **shortcuts)


@pytest.mark.parametrize(
    ("settings", "looks_ahead"),
    [
        ({}, False),
        ({"model.embedding_size": 8, "model.cell": "lstm"}, False),
        ({"model.bidirectional": True}, True),
        ({"model.encoder_decoder": True}, True),
    ],
    ids=str,
)
def test_which_designs_can_see_a_later_word(settings, looks_ahead):
    model = build_model(config(settings).model, Sizes(20, 20, False, 9))
    first, second = to_numpy(model.logits(np.array([[5, 6, 7, 8], [5, 6, 7, 19]], np.int32)))
    assert first.shape == (8, 20)
    assert np.allclose(first[:3], second[:3], atol=1e-7) != looks_ahead
    assert not np.allclose(first[3], second[3], atol=1e-7)


def test_padding_is_learned_but_counted_apart():
    labels = np.array([[5, 6, EOS, *[PAD] * 7], [PAD] * 10], np.int32)
    only_padding = np.tile(np.eye(8, dtype="float32")[EOS], (2, 10, 1))
    totals = to_numpy(masked_totals(only_padding, labels, writes_padding=True))
    assert (totals["correct"], totals["tokens"]) == (1, 3)
    assert (totals["learned_correct"], totals["learned"]) == (8, 10)
    assert totals["smoothed"] == pytest.approx(10 * np.log(7 + np.e) - 8)


def test_it_trains_and_translates_by_argmax(tmp_path, starter):
    settings = {"model.embedding_size": 24, "model.bidirectional": True, "training.batch_size": 64}
    settings["data.cleaning"] = "letters"
    run = nmtlib.train(starter, config(settings, pairs=3000, epochs=4), tmp_path / "model")
    assert run.record["protocol"] == "mixed"
    assert run.record["corpus"]["dropped"]["too_many_tokens"] > 0

    source, target = run.translator.tokenizers
    encoded = [
        (pair.source, source.encode(pair.source), target.encode(pair.target))
        for pair in split_corpus(starter, run.translator.config.data).dev
    ]
    texts, *sides = zip(*(row for row in encoded if max(map(len, row[1:])) <= 8), strict=True)
    ids = np.array([[*row, EOS, *[PAD] * 8][:9] for row in sides[0]], np.int32)
    labels = np.array([(row + [EOS] * 8)[:8] for row in sides[1]])
    guesses = to_numpy(run.translator.keras.model.logits(ids)).argmax(axis=-1)
    kept = run.record["history"][run.record["best_epoch"] - 1]
    assert kept["dev_padded_accuracy"] == pytest.approx(np.mean(guesses == labels), abs=0.002)
    assert kept["dev_padded_accuracy"] > kept["dev_accuracy"] > 0.4
    expected = [target.decode(row[: [*row, EOS].index(EOS)]) for row in guesses.tolist()]
    assert run.translator.translate(texts) == expected
