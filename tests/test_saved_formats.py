"""Folders that a released version wrote. Never write them again: add a new format beside them."""

import json
import shutil
from pathlib import Path

import pytest

import nmtlib
from nmtlib import backend
from nmtlib.translation.folder import ModelFolder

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
