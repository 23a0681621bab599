import json
from dataclasses import replace

import pytest

import nmtlib
from helpers import write_pairs
from nmtlib import NmtError, cli
from nmtlib.config import DataConfig
from nmtlib.corpus.pairs import Pair
from nmtlib.corpus.splits import short_hash, split_corpus
from nmtlib.evaluation import evaluate
from nmtlib.training import back_translation
from nmtlib.training.run_folder import run_key
from nmtlib.translation.folder import ModelFolder


@pytest.mark.parametrize("split", ["source", "shuffle"])
def test_extra_pairs_join_the_training_side_unless_either_half_is_held_out(small_corpus, split):
    data = DataConfig(split=split, pairs=200)
    before = split_corpus(small_corpus, data)
    good = Pair("A new source.", "Ein neues Ziel.")
    extra = [
        good,
        Pair(before.test[0].source.upper(), "Etwas anderes."),
        Pair("Something else.", before.dev[0].target.rstrip(".?")),
    ]
    after = split_corpus(replace(small_corpus, extra=extra), data)
    assert (after.train, after.dev, after.test) == ([*before.train, good], before.dev, before.test)
    assert after.dropped["extra"] == 2


def test_extra_pairs_make_another_run_of_the_same_corpus(small_corpus):
    larger, config = replace(small_corpus, extra=[Pair("a", "b")]), nmtlib.make_config()
    assert larger.fingerprint == small_corpus.fingerprint
    assert run_key(config, larger) != run_key(config, small_corpus)


def test_the_sample_is_bounded_and_repeats():
    lines = [f" line {n % 50}\r\n" for n in range(200)] + ["", "x" * 3000]
    assert back_translation._sample(lines, 99) == [f"line {n}" for n in range(50)]
    assert back_translation._sample(lines, 9) == back_translation._sample(iter(lines), 9)
    assert len(set(back_translation._sample(lines, 9))) == 9
    with pytest.raises(NmtError, match="no line"):
        back_translation._sample(["", " "], 9)


def test_the_command_trains_both_ways_without_a_leak(tmp_path, small_corpus, starter, capsys):
    sides = split_corpus(small_corpus, DataConfig())
    german = [pair.target for pair in starter.pairs[-300:] + sides.test]
    (tmp_path / "german.txt").write_text("\n".join(german), "utf-16")
    pairs, model = write_pairs(tmp_path / "pairs.tsv", small_corpus.pairs), tmp_path / "model"
    plain = ["train", str(pairs), "-o", str(model), "--epochs", "8"]
    command = [*plain, "--monolingual", str(tmp_path / "german.txt")]
    assert cli.run(command) == 0

    backward = ModelFolder(tmp_path / "model.backward")
    assert backward.training_sources() <= {short_hash(pair.target) for pair in sides.train}
    (written,) = backward.path.glob("back_translations.*.json")
    sources = dict(zip(dict.fromkeys(german), json.loads(written.read_bytes()), strict=True))
    leaking = sum(bool(sources[pair.target]) for pair in sides.test)
    counts = ModelFolder(model).record()["corpus"]
    assert counts["dropped"]["extra"] >= leaking > 0
    added = sum(map(bool, sources.values())) - counts["dropped"]["extra"]
    assert counts["train"] == len(sides.train) + added > len(sides.train) + 100
    scored = evaluate(nmtlib.load(model), small_corpus)
    assert set(scored.sources) == {pair.source for pair in sides.test}

    capsys.readouterr()
    assert cli.run(command) == 0
    assert capsys.readouterr().err.count("Reusing the finished run") == 2
    assert cli.run(plain) == 2
    assert "other back-translations" in capsys.readouterr().err


def test_a_wrong_folder_is_refused_before_any_training(tmp_path, capsys):
    (tmp_path / "out").mkdir()
    (text := tmp_path / "out" / "german.txt").write_text("Hallo.\n")
    assert cli.run(["train", "starter", "-o", str(text.parent), "--monolingual", str(text)]) == 2
    assert "holds other files" in capsys.readouterr().err
    assert not (tmp_path / "out.backward").exists()
