import os
import socket
import subprocess
import sys

import numpy as np
import pytest

import nmtlib
from helpers import TINY, TRANSFORMER, as_arguments, tiny_config, write_pairs
from nmtlib import backend, cli
from nmtlib.training.batches import share_of
from nmtlib.translation.folder import ModelFolder

TWO_CPUS = """
import sys, tensorflow as tf
(cpu,) = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
from nmtlib.cli import main
main()
"""
SHARED = {"training.optimizer": "muon", "training.clip_norm": 0.3, "training.batch_size": 33}
RECURRENT = TINY | SHARED | {"model.constrained": ["encoder_input"], "model.max_norm": 0.5}
PACKED = {k: v for k, v in TINY.items() if not k.startswith("model.")} | SHARED | TRANSFORMER
PACKED |= {"model.encoder_layers": 1, "model.decoder_layers": 1}


def start(folder, name, settings, *arguments, program=("-m", "nmtlib"), **variables):
    preset = settings.get("model.architecture", "attention")
    command = [sys.executable, *program, "train", "pairs.tsv", "-o", name, "--preset", preset]
    return subprocess.Popen(
        [*command, *as_arguments(settings), *arguments],
        cwd=folder,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""} | variables,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(*processes):
    try:
        messages = [process.communicate(timeout=300)[1] for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [0] * len(processes), messages
    return messages


def assert_same_losses(first, second):
    losses = [
        [(epoch["loss"], epoch["dev_loss"]) for epoch in ModelFolder(run).record()["history"]]
        for run in (first, second)
    ]
    np.testing.assert_allclose(*losses, rtol=2e-4)


def test_a_batch_is_shared_out_without_new_labels():
    batch = {name: np.arange(1, 11).reshape(5, 2) for name in ("source", "labels")}
    shares = [share_of(batch, 4, process, 2) for process in range(2)]
    assert [share["labels"][:, 0].tolist() for share in shares] == [[1, 3, 5, 7], [9, 0, 0, 0]]
    assert shares[1]["source"].all()


@pytest.mark.skipif(backend.NAME != "tensorflow", reason="MirroredStrategy is TensorFlow's")
@pytest.mark.parametrize("settings", [RECURRENT, PACKED], ids=["recurrent", "transformer"])
def test_two_devices_lose_as_one_does(tmp_path, small_corpus, settings):
    pairs = write_pairs(tmp_path / "pairs.tsv", small_corpus.pairs)
    two = start(tmp_path, "two", settings, "--epochs=2", "--devices=all", program=("-c", TWO_CPUS))
    nmtlib.train(pairs, tiny_config(settings, epochs=2), tmp_path / "one")
    assert "2 × CPU" in finish(two)[0]
    assert_same_losses(tmp_path / "one", tmp_path / "two")


def test_two_processes_lose_as_one_does_and_resume(tmp_path, small_corpus):
    pytest.importorskip("jax")
    write_pairs(tmp_path / "pairs.tsv", small_corpus.pairs)

    def together(*arguments):
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = f"127.0.0.1:{free.getsockname()[1]}"
        flags = [f"--devices={number}/2@{address}" for number in (1, 2)]
        return [start(tmp_path, "two", PACKED, *arguments, f, KERAS_BACKEND="jax") for f in flags]

    finish(
        start(tmp_path, "one", PACKED, "--epochs=2", KERAS_BACKEND="jax"), *together("--epochs=1")
    )
    assert all("Resuming after epoch 1" in text for text in finish(*together("--epochs=2")))
    assert_same_losses(tmp_path / "one", tmp_path / "two")


@pytest.mark.parametrize("devices", ["2", "0/2@host:1", "3/2@host:1", "1/2@host"])
def test_a_wrong_flag_is_refused(tmp_path, capsys, devices):
    assert cli.run(["train", "starter", "-o", str(tmp_path), "--devices", devices]) == 2
    assert "--devices takes all" in capsys.readouterr().err
