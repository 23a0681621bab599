"""Folders that a released version wrote. Never write them again: add a new format beside them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import nmtlib
from nmtlib import backend
from nmtlib.translation.folder import ModelFolder, read_tensors, write_tensors

SAVED = Path(__file__).parent / "saved" / "format-1"
EXPECTED = json.loads((SAVED / "expected.json").read_bytes())


@pytest.mark.parametrize(
    ("name", "engine"),
    [("recurrent", "keras"), ("transformer", "keras"), ("transformer", "float32")],
)
def test_an_old_model_translates_as_it_did(name, engine):
    found = nmtlib.load(SAVED / name, engine).translate_in_detail(list(EXPECTED[name]))
    for translation, (text, score) in zip(found, EXPECTED[name].values(), strict=True):
        assert (translation.text, translation.score) == (text, pytest.approx(score, abs=2e-3))


def test_an_old_unfinished_run_resumes(tmp_path, small_corpus, capsys):
    folder = shutil.copytree(SAVED / "unfinished", tmp_path / "run")
    run = nmtlib.train(small_corpus, ModelFolder(folder).description().config, folder)
    assert "Resuming after epoch 1." in capsys.readouterr().err
    losses = [epoch["dev_loss"] for epoch in run.record["history"]]
    assert losses == pytest.approx(EXPECTED["unfinished"], abs=0.1 if backend.gpu() else 0.01)


def test_tensors_are_as_readable_as_any_other_file_and_survive_a_full_disk(tmp_path):
    resource = pytest.importorskip("resource")
    path, plain = tmp_path / "weights.safetensors", tmp_path / "plain"
    plain.touch()
    write_tensors(path, {"old": np.ones(3)}, {})
    assert path.stat().st_mode == plain.stat().st_mode

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**22, limits[1]))
    try:
        with pytest.raises(nmtlib.NmtError, match=r"cannot write .*weights.*too large"):
            write_tensors(path, {"new": np.ones(2**20)}, {})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(read_tensors(path)[0]) == ["old"]
    assert set(tmp_path.iterdir()) == {path, plain}
