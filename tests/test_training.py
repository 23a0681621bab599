import subprocess
import sys
import time

import numpy as np
import pytest

from helpers import TINY, as_arguments, tiny_config, write_pairs
from nmtlib import NmtError, backend, load, train
from nmtlib.config import TrainingConfig
from nmtlib.corpus.pairs import Corpus
from nmtlib.corpus.splits import split_corpus
from nmtlib.errors import DivergedError
from nmtlib.evaluation import alignment_accuracy, evaluate
from nmtlib.training import checkpoint, loop
from nmtlib.training.history import History
from nmtlib.translation.folder import ModelFolder

STATEFUL = {  # everything that a resumed run has to pick up
    "model.output_dropout": 0.2,
    "model.encoder_input_dropout": 0.1,
    "training.optimizer": "muon",
    "training.warmup_steps": 30,
    "training.patience": 3,
}
exact_on_cpu = pytest.mark.skipif(bool(backend.gpu()), reason="a GPU sums in no fixed order")


def outcome(run):
    history = [{**epoch, "seconds": None} for epoch in run.record["history"]]
    return history, ModelFolder(run.folder).weights_file.read_bytes()


def test_it_learns_to_translate_and_to_align(trained, starter):
    assert evaluate(trained.translator, starter).scores["bleu"] > 80
    accuracy = alignment_accuracy(trained.translator, sentences=40)
    assert accuracy["attention"] > accuracy["diagonal"]


@exact_on_cpu
def test_a_run_killed_while_saving_resumes_exactly(tmp_path, small_corpus, monkeypatch):
    config = tiny_config(STATEFUL | {"training.decay": 0.7, "training.average_epochs": 3}, epochs=4)
    save = checkpoint.save_checkpoint

    def dies_in_epoch_3(path, model, optimizer, history, recent):
        if len(history.epochs) == 3:
            raise KeyboardInterrupt
        save(path, model, optimizer, history, recent)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(checkpoint, "save_checkpoint", dies_in_epoch_3)
        train(small_corpus, config, tmp_path / "killed")
    assert load(tmp_path / "killed").translate(["Hi."])[0]
    resumed = train(small_corpus, config, tmp_path / "killed")
    assert outcome(resumed) == outcome(train(small_corpus, config, tmp_path / "whole"))


@exact_on_cpu
def test_two_and_two_epochs_equal_four(tmp_path, small_corpus, capsys):
    train(small_corpus, tiny_config(STATEFUL, epochs=2), tmp_path / "parts")
    parts = train(small_corpus, tiny_config(STATEFUL, epochs=4), tmp_path / "parts")
    assert "Resuming after epoch 2" in capsys.readouterr().err
    assert outcome(parts) == outcome(
        train(small_corpus, tiny_config(STATEFUL, epochs=4), tmp_path / "4")
    )
    short = train(small_corpus, tiny_config(STATEFUL, epochs=2), runs_dir=tmp_path / "runs")
    before = outcome(short)
    longer = train(small_corpus, tiny_config(STATEFUL, epochs=4), runs_dir=tmp_path / "runs")
    assert "Resuming after epoch 2" in capsys.readouterr().err
    assert (outcome(longer), outcome(short)) == (outcome(parts), before)
    assert set((tmp_path / "runs").iterdir()) == {short.folder, longer.folder}
    other_seed = train(small_corpus, tiny_config(STATEFUL, epochs=1, seed=1), tmp_path / "seed")
    assert outcome(other_seed)[0][0] != outcome(parts)[0][0]


@exact_on_cpu
def test_averaging_keeps_the_mean_and_leaves_training_alone(tmp_path, small_corpus, monkeypatch):
    after_each, write = [], ModelFolder.write_weights
    with monkeypatch.context() as patch:
        patch.setattr(ModelFolder, "write_weights", lambda *a: (after_each.append(a[1]), write(*a)))
        plain = train(small_corpus, tiny_config(epochs=3), tmp_path / "plain")
    config = tiny_config({"training.average_epochs": 2}, epochs=3)
    averaged = train(small_corpus, config, tmp_path / "averaged")
    for name, kept in ModelFolder(averaged.folder).weights().items():
        np.testing.assert_allclose(kept, (after_each[1][name] + after_each[2][name]) / 2, atol=1e-7)
    ours, theirs = (run.record["history"][-1] for run in (averaged, plain))
    assert ours["loss"] == theirs["loss"]
    assert ours["dev_loss"] != theirs["dev_loss"]


def test_a_killed_process_resumes_and_a_second_one_waits(tmp_path, small_corpus):
    corpus, folder = write_pairs(tmp_path / "pairs.tsv", small_corpus.pairs), tmp_path / "run"
    command = [sys.executable, "-m", "nmtlib", "train", corpus, "-o", folder, "--epochs", "25"]
    command += ["--preset", "attention", *as_arguments(TINY)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as first:
        next(line for line in first.stderr if line.startswith("epoch  2"))
        first.kill()
    assert first.returncode != 0
    both = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    said = sorted((process.communicate()[1] for process in both), key=len)
    assert [process.returncode for process in both] == [0, 0]
    assert "Reusing" in said[0]
    assert "Resuming after epoch" in said[1]
    assert all(line[0].isalpha() for line in said[1].splitlines()), "start-up chatter"
    assert [row["epoch"] for row in ModelFolder(folder).record()["history"]] == list(range(1, 26))


def test_reuse_and_refusals(tmp_path, small_corpus):
    config = tiny_config({"training.steps": 3})
    first = train(small_corpus, config, runs_dir=tmp_path)
    assert (first.reused, first.record["steps"]) == (False, 3)
    assert train(small_corpus, config, runs_dir=tmp_path).reused
    assert not train(small_corpus, config, runs_dir=tmp_path, reuse=False).reused

    before = {file: file.read_bytes() for file in first.folder.glob("[!.]*")}
    with pytest.raises(NmtError, match="other settings"):
        train(small_corpus, config.override({"training.seed": 1}), first.folder)
    with pytest.raises(NmtError, match="another corpus"):
        train(Corpus("other", small_corpus.pairs[1:]), config, first.folder)
    with pytest.raises(NmtError, match="other files"):
        train(small_corpus, config, tmp_path)
    with pytest.raises(NmtError, match="too small"):
        train(Corpus("two", small_corpus.pairs[:1]), config, tmp_path / "two")
    assert before == {file: file.read_bytes() for file in first.folder.glob("[!.]*")}
    assert list(tmp_path.iterdir()) == [first.folder]


def test_patience_counts_from_the_best_epoch():
    losses = [3.0, 2.0, 2.5, 1.9, 2.0, 2.1]
    rows = [{"epoch": number, "dev_loss": loss} for number, loss in enumerate(losses, 1)]
    reasons = [History(rows[:n]).stop_reason(TrainingConfig(patience=2)) for n in range(7)]
    assert reasons == [None] * 6 + ["patience"]


def test_an_early_stop_is_stated_and_keeps_the_best_weights(
    tmp_path, small_corpus, capsys, monkeypatch
):
    saved_after, write = [], ModelFolder.write_weights
    monkeypatch.setattr(ModelFolder, "write_weights", lambda *a: (saved_after.append(1), write(*a)))
    config = tiny_config(
        {"training.patience": 2, "training.learning_rate": 0.1}, pairs=8, epochs=99
    )
    record = train(small_corpus, config, tmp_path).record
    losses = [row["dev_loss"] for row in record["history"]]
    assert len(losses) == record["best_epoch"] + 2 == np.argmin(losses) + 3
    assert len(saved_after) == len(set(np.minimum.accumulate(losses)))
    assert f"Stopped early after epoch {len(losses)} of 99" in capsys.readouterr().err


def test_a_budget_in_minutes(tmp_path, small_corpus, monkeypatch):
    class Clock:  # a tenth of a second passes whenever the loop looks
        now = time.monotonic()

        @classmethod
        def monotonic(cls):
            cls.now += 0.1
            return cls.now

    monkeypatch.setattr(loop, "time", Clock)
    config = tiny_config({"training.decay": 0.5}, minutes=0.25)
    record = train(small_corpus, config, tmp_path, started=Clock.now).record
    assert record["stopped_by"] == "minutes"
    assert 14 < record["seconds"] <= 15.5


def test_a_nan_loss_stops_and_keeps_the_best_weights(tmp_path, small_corpus, monkeypatch):
    save = checkpoint.save_checkpoint

    def then_poison(path, model, *rest):
        save(path, model, *rest)
        model.projection.bias.assign(np.full(model.projection.bias.shape, np.nan, "float32"))

    monkeypatch.setattr(checkpoint, "save_checkpoint", then_poison)
    with pytest.raises(DivergedError, match="epoch 1 are kept"):
        train(small_corpus, tiny_config(epochs=3), tmp_path)
    assert all(np.isfinite(weight).all() for weight in ModelFolder(tmp_path).weights().values())


@pytest.mark.parametrize("constraint", ["max_norm", "unit_norm"])
def test_constraints_hold_after_training(tmp_path, small_corpus, constraint):
    settings = {
        "model.constraint": constraint,
        "model.max_norm": 0.2,
        "model.constrained": ["encoder_input", "decoder_recurrent"],
        "model.attention_position": "feeding",
        "training.precision": "bfloat16",
        "training.steps": 3,
    }
    weights = ModelFolder(train(small_corpus, tiny_config(settings), tmp_path).folder).weights()
    bound = 0.2 if constraint == "max_norm" else 1.0
    for name in ("encoder_0_backward/kernel", "decoder_0/recurrent_kernel", "decoder_0/kernel"):
        norms = np.linalg.norm(weights[name], axis=0)
        assert np.allclose(norms, bound, atol=0.03) == (name != "decoder_0/kernel")


def test_the_vocabulary_sees_training_data_only(tmp_path, small_corpus):
    config = tiny_config({"tokenizer.kind": "words", "training.steps": 1}, pairs=10)
    run, splits = train(small_corpus, config, tmp_path), split_corpus(small_corpus, config.data)
    source = run.translator.tokenizers.source
    assert set(source.vocabulary[4:]) == {
        p for pair in splits.train for p in source.split(pair.source)
    }
    [result] = run.translator.translate_in_detail([f"{splits.train[0].source} Łódź"])
    assert result.unknown_words == ["Łódź"]


@pytest.mark.skipif(backend.NAME != "tensorflow", reason="JAX compiles once for each shape")
def test_all_shapes_share_one_trace(tmp_path, starter, monkeypatch):
    traces, call = [], loop.Objective.compute_loss
    monkeypatch.setattr(
        loop.Objective, "compute_loss", lambda *a, **k: (traces.append(1), call(*a, **k))[1]
    )
    train(starter, tiny_config(pairs=1000, epochs=1), tmp_path)
    assert len(traces) == 1


def test_the_gpu_check_runs_here():
    from nmtlib.gpu_check import TOLERANCE, compare_with_cpu

    result = compare_with_cpu(TINY)
    assert result["device"] == ("GPU" if backend.gpu() else "CPU")
    assert result["learned"]
    assert result["difference"] < TOLERANCE
