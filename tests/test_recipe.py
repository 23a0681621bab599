import itertools

import pytest

from helpers import write_pairs
from nmtlib import backend, cli, plan, train
from nmtlib.corpus.pairs import Corpus
from nmtlib.training import recipe
from nmtlib.training.recipe import MAX_EPOCHS
from nmtlib.translation.folder import ModelFolder


def planned(corpus, speed=500, settings=None, **budget):
    return plan(corpus, settings={"training.machine_speed": speed} | (settings or {}), **budget)


@pytest.fixture(scope="module")
def large(starter):
    return Corpus("large", starter.pairs * 50)


def test_more_time_or_speed_buys_a_wider_model(large):
    widths = [planned(large, minutes=minutes).model.width for minutes in (0.05, 2, 10, 120)]
    assert all(narrow < wide for narrow, wide in itertools.pairwise(widths))
    assert planned(large, 5000, minutes=2).model.width > widths[1]


def test_a_small_corpus_gets_a_small_model_dropout_and_an_early_end(small_corpus, large):
    small, big = planned(small_corpus), planned(large)
    assert small.model.width < big.model.width
    assert small.model.dropout > big.model.dropout == 0
    assert small.training.weight_decay > big.training.weight_decay
    assert (small.training.minutes, small.training.epochs) == (10, MAX_EPOCHS)
    assert planned(large, pairs=400).model == small.model


def test_what_is_given_overrides_what_is_chosen(large, capsys):
    config = planned(large, epochs=2, seed=3, settings={"model.dropout": 0.35})
    assert (config.training.epochs, config.training.minutes) == (2, None)
    assert (config.model.dropout, config.training.seed) == (0.35, 3)
    assert "model.dropout=0.35" in capsys.readouterr().err


def test_an_unfinished_run_keeps_its_choices(tmp_path, small_corpus, monkeypatch):
    def dies(*arguments):
        raise KeyboardInterrupt

    config = plan(small_corpus, epochs=1)
    monkeypatch.setattr(ModelFolder, "write_record", dies)
    with pytest.raises(KeyboardInterrupt):
        train(small_corpus, config, tmp_path)
    monkeypatch.setattr(recipe, "WIDTHS", (32,))
    assert plan(small_corpus, epochs=1, folder=tmp_path) == config != plan(small_corpus, epochs=1)


def test_a_timed_run_is_found_again_and_repeats_by_steps(tmp_path, small_corpus, monkeypatch):
    corpus = str(write_pairs(tmp_path / "pairs.tsv", small_corpus.pairs))
    timed = ["train", corpus, "-o", str(tmp_path / "timed"), "--minutes", "0.001"]
    assert cli.run(timed) == 0
    first = ModelFolder(tmp_path / "timed").record()
    assert (first["config"]["model"]["architecture"], first["stopped_by"]) == (
        "transformer",
        "minutes",
    )

    monkeypatch.setattr(backend, "matrix_speed", lambda precision: 1e9)  # the machine has changed
    assert cli.run(timed) == 0
    assert ModelFolder(tmp_path / "timed").record() == first

    assert cli.run(["train", corpus, "-o", str(tmp_path / "again"), "--repeat", timed[3]]) == 0
    again = ModelFolder(tmp_path / "again").record()
    assert (again["steps"], again["stopped_by"]) == (first["steps"], "steps")
    assert again["config"]["model"] == first["config"]["model"]
