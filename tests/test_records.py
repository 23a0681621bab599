import json

import numpy as np
import pytest

from helpers import TINY
from nmtlib import NmtError, experiments, records
from nmtlib.config import Config
from nmtlib.corpus.pairs import Corpus
from nmtlib.experiments import EXPERIMENTS, Experiment
from nmtlib.metrics import bleu_of
from nmtlib.training.run import TRAINING_VERSIONS


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_row_has_current_records(name):
    found = experiments.recorded(name)
    assert [run["config"]["training"]["seed"] for run in found] == list(EXPERIMENTS[name].seeds)
    for seed, record in zip(EXPERIMENTS[name].seeds, found, strict=True):
        assert Config.check(record["config"]) == EXPERIMENTS[name].config(seed)
        assert (
            record["training_version"]
            == TRAINING_VERSIONS[record["config"]["model"]["architecture"]]
        )
        totals = records.sentence_counts(record).sum(axis=0)
        assert bleu_of(totals) == pytest.approx(record["scores"]["bleu"])


def test_reproduce_writes_a_record_without_corpus_text(tmp_path, monkeypatch, starter):
    row = Experiment("attention", settings=TINY | {"training.steps": 2}, pairs=99, corpus="starter")
    monkeypatch.setitem(EXPERIMENTS, "tiny", row)
    monkeypatch.setattr("nmtlib.paths.writable", lambda name: tmp_path / name)
    monkeypatch.setattr(experiments, "alignment_accuracy", lambda translator: {})
    (path,) = experiments.reproduce(["tiny"], tmp_path / "results", [5])
    (record,) = records.load_records("tiny", tmp_path / "results")
    assert path.name == "tiny.seed5.json"
    assert (record["steps"], record["config"]["training"]["seed"]) == (2, 5)
    text = json.dumps(record)
    assert not any(pair.source in text for pair in starter.pairs)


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
