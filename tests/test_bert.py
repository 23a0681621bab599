import json
import shutil
import sys

import numpy as np
import pytest

import nmtlib
import tiny_bert
from helpers import tiny_config
from nmtlib import NmtError
from nmtlib.backend import to_numpy
from nmtlib.config import Sizes
from nmtlib.errors import MissingExtraError, NoNetworkError
from nmtlib.models import build_model
from nmtlib.models.base import read_variables
from nmtlib.pretrained import PretrainedTranslator
from nmtlib.tokenization import EOS, PAD
from nmtlib.training import distilbert

BERT = {
    "model.encoder": "bert",
    "model.encoder_units": tiny_bert.WIDTH,
    "model.encoder_layers": tiny_bert.LAYERS,
    "model.cell": "gru",
}


@pytest.fixture
def folder(tmp_path):
    return str(tiny_bert.write(tmp_path / "bert"))


def loaded(folder, settings=None):
    sizes = Sizes(len(tiny_bert.PIECES), 20, False, 30)
    model = build_model(tiny_config(BERT | (settings or {})).model, sizes)
    distilbert.load_into(model, folder)
    return model


def test_the_encoder_gives_what_transformers_gives(folder):
    rows = [[*ids, EOS] for ids in distilbert.tokenizer(folder).encode_all(tiny_bert.TEXTS)]
    batch = np.array([row + [PAD] * (20 - len(row)) for row in rows], np.int32)
    outputs = to_numpy(loaded(folder).read(batch))
    expected = json.loads(tiny_bert.RECORDED.read_text())
    for row, ours, theirs in zip(rows, outputs, expected, strict=True):
        np.testing.assert_allclose(ours[: len(row) + 1, :8], theirs, atol=2e-4)


def test_its_pieces_are_text_like_ours(folder):
    tokenizer = distilbert.tokenizer(folder)
    ids = tokenizer.encode("Tom sleeps")
    assert tokenizer.pieces(ids) == ["▁tom", "▁sleep", "s"]
    assert tokenizer.decode(ids) == "tom sleeps"
    assert tokenizer.unknown_words("the 猫 sleeps") == ["猫"]
    assert EOS not in tokenizer.encode("the [SEP] dog")


@pytest.mark.parametrize("rate", [0.0, 0.1])
def test_a_run_starts_from_it_and_then_needs_it_no_more(folder, tmp_path, small_corpus, rate):
    settings = BERT | {"model.pretrained": folder, "training.bert_rate": rate, "training.steps": 1}
    run = nmtlib.train(small_corpus, tiny_config(settings), tmp_path / "model")
    before = read_variables(loaded(folder).named_weights())
    shutil.rmtree(folder)
    after = run.translator.folder.weights()
    moved = max(abs(after[name] - before[name]).max() for name in before if "bert" in name)
    assert moved == pytest.approx(0.01 * rate, rel=0.01)  # Adam's first step is its rate
    if rate:
        alignment = nmtlib.load(tmp_path / "model").attend("Tom sleeps.", "Tom schläft.")
        assert alignment.source == ["tom", "sleeps", ".", "</s>"]


def test_what_cannot_be_had_is_named(folder, tmp_path, monkeypatch):
    with pytest.raises(NmtError, match="n_layers=2, and this encoder needs 3"):
        loaded(folder, {"model.encoder_layers": 3})
    with pytest.raises(NmtError, match=r"has no config\.json"):
        distilbert.fetch(str(tmp_path))
    with pytest.raises(NoNetworkError, match="hf download nobody/nothing"):
        distilbert.fetch("nobody/nothing")
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(MissingExtraError, match=r"pip install .*\[bert\]"):
        distilbert.tokenizer(folder)


def test_a_pretrained_translator_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(MissingExtraError, match=r"needs transformers.*\[pretrained\]"):
        PretrainedTranslator("google/flan-t5-small")
