import json

import numpy as np
import pytest

from helpers import TINY
from nmtlib import NmtError, experiments, records
from nmtlib.config import Config
from nmtlib.corpus.pairs import Corpus
from nmtlib.corpus.splits import split_corpus
from nmtlib.experiments import EXPERIMENTS, Experiment, Lab
from nmtlib.metrics import bleu_of
from nmtlib.training.run_folder import TRAINING_VERSIONS

# The seeds that unfinished rows have. Every other row must have all, so a lost record fails.
UNFINISHED = {
    "final": [],
}


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_row_has_current_records(name):
    found = experiments.recorded(name)
    seeds = [run["config"]["training"]["seed"] for run in found]
    assert seeds == UNFINISHED.get(name, list(EXPERIMENTS[name].seeds))
    assert set(seeds) <= set(EXPERIMENTS[name].seeds)
    for seed, record in zip(seeds, found, strict=True):
        assert Config.check(record["config"]) == EXPERIMENTS[name].config(seed)
        assert (
            record["training_version"]
            == TRAINING_VERSIONS[record["config"]["model"]["architecture"]]
        )
        totals = records.sentence_counts(record).sum(axis=0)
        assert bleu_of(totals) == pytest.approx(record["scores"]["bleu"])
    if seeds != list(EXPERIMENTS[name].seeds):
        pytest.skip("some seeds of a row have no record; `nmt reproduce` lists them")


def test_our_figures_stand_beside_the_right_published_ones(monkeypatch):
    def stand_in(name):
        """Two copies of a real run: a better one for `dropout` than for any other row."""
        better = name.removeprefix("report-") == "dropout"
        (run,) = experiments.recorded("attention-30" if better else "no-attention")
        return [run | {"dev_scores": {f"bleu_{n}": n for n in range(1, 5)}}] * 2

    claims = experiments.report_claims(stand_in).xs("report", level=1)
    assert [text[:5] for text in claims["sacreBLEU"]] == ["+14.4", "-14.4", "+0.0 "]
    assert list(claims["beyond noise"]) == ["dev loss, sacreBLEU"] * 2 + ["neither"]
    monkeypatch.setattr(experiments.published, "recorded", stand_in)
    rows = experiments.report_rows("dropout", "full-size-50k")
    assert list(rows["published", "BLEU-4"]) == [0.2973, 0.3978]
    assert list(rows["report", "BLEU-4"].round(4)) == [0.2905, 4]  # on test; on dev


def test_a_change_is_measured_against_the_row_that_it_names(monkeypatch):
    monkeypatch.setitem(EXPERIMENTS, "30k", EXPERIMENTS["30k"].but(against="15k"))
    table = experiments.changes(["25k", "30k"])
    assert list(table.index) == ["25k (seed 1)", "25k (seed 2)", "30k"]
    assert list(table["against"]) == ["25k", "25k", "15k"]
    after, before = experiments.recorded("30k", "15k")
    for side, scores in (("dev", "dev_scores"), ("test", "scores")):
        gain = after[scores]["bleu"] - before[scores]["bleu"]
        assert table.loc["30k", f"gain on {side}"] == pytest.approx(gain)
    assert 0 < table.loc["30k", "from"] < gain < table.loc["30k", "to"]


def test_rows_are_set_against_rows_that_exist():
    assert {row.against for row in EXPERIMENTS.values()} <= {None, *EXPERIMENTS}


def test_reproduce_writes_a_record_without_corpus_text(tmp_path, monkeypatch, starter):
    row = Experiment("attention", settings=TINY | {"training.steps": 2}, pairs=99, corpus="starter")
    monkeypatch.setitem(EXPERIMENTS, "tiny", row)
    monkeypatch.setattr("nmtlib.paths.writable", lambda name: tmp_path / name)
    monkeypatch.setattr(experiments.running, "alignment_accuracy", lambda translator: {})
    (path,) = experiments.reproduce(["tiny"], tmp_path / "results", [5])
    (record,) = records.load_records("tiny", tmp_path / "results")
    assert path.name == "tiny.seed5.json"
    assert (record["steps"], record["config"]["training"]["seed"]) == (2, 5)
    text = json.dumps(record)
    assert not any(pair.source in text for pair in starter.pairs)


def test_a_lab_shows_records_unless_it_trains_all(tmp_path, monkeypatch, small_corpus, capsys):
    assert Lab(small_corpus).records("attention") == experiments.recorded("attention")
    monkeypatch.setitem(EXPERIMENTS, "tiny", Experiment("attention", "report", TINY, seeds=(0, 1)))
    lab = Lab(small_corpus, "report", 200, 1, 7, tmp_path, reuse=False, train_all=True)
    trial, runs = lab.train("tiny"), lab.records("tiny")
    assert runs[0] == trial.record
    assert capsys.readouterr().err.count("epoch  1/1") == 2  # once for each seed
    splits = split_corpus(small_corpus, lab.config("tiny").data)
    assert runs[0]["leaked"] == "0" * len(splits.test)  # no source of this corpus comes twice
    configs = [Config.check(run["config"]) for run in runs]
    assert [(c.training.seed, c.data.pairs) for c in configs] == [(7, 200), (8, 200)]
    assert {(run["protocol"], run["corpus"]["name"]) for run in runs} == {("report", "small")}


def test_a_record_stands_in_only_for_the_same_corpus_and_config(starter):
    config = EXPERIMENTS["starter-attention"].config()
    assert experiments.recorded_run(config, starter, "it")["name"] == "it"
    assert not experiments.recorded_run(config.override({"training.epochs": 3}), starter, "it")
    assert not experiments.recorded_run(config, Corpus("other", starter.pairs[1:]), "it")


def test_different_corpora_are_never_paired_or_pooled():
    real, synthetic = (experiments.recorded(name)[0] for name in ("attention", "starter-attention"))
    with pytest.raises(NmtError, match="different test sets"):
        records.compare(real, synthetic)
    table = records.table([real, synthetic | {"name": "attention"}])
    assert np.allclose(table["sacreBLEU"], [real["scores"]["bleu"], synthetic["scores"]["bleu"]])


def test_the_gain_of_a_doubling():
    runs = [{"corpus": {"train": n}, "scores": {"bleu": b}} for n, b in ((1000, 10), (4000, 16))]
    assert records.gain_per_doubling(runs) == pytest.approx(3)
    assert np.isnan(records.gain_per_doubling(runs[:1] * 2))


def test_a_leak_is_measured_on_the_sentences_that_leak():
    leaky, purged = (experiments.recorded(name)[0] for name in ("report-25k", "purged-25k"))
    table = records.leak_effect(leaky, purged)
    assert list(table["sentences"]) == [
        leaky["leaked"].count("1"),
        leaky["leaked"].count("0"),
        1250,
    ]
    assert table.loc["all", "purged"] == pytest.approx(purged["scores"]["bleu"], abs=0.05)
