import pytest

import nmtlib
from helpers import TRANSFORMER, tiny_config
from nmtlib.corpus.pairs import Corpus
from nmtlib.corpus.starter import starter_corpus


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.setenv("NMTLIB_OFFLINE", "1")
    monkeypatch.delenv("NMTLIB_DATA", raising=False)
    monkeypatch.delenv("NMTLIB_MIRROR", raising=False)


@pytest.fixture(scope="session")
def starter():
    return starter_corpus()


@pytest.fixture(scope="session")
def small_corpus(starter):
    return Corpus("small", starter.pairs[:4000:10])


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory, worker_id):
    """One for all workers, so that the first trains a model and the others reuse it."""
    own = tmp_path_factory.getbasetemp()
    return own if worker_id == "master" else own.parent


@pytest.fixture(scope="session")
def trained(shared_folder, starter):
    """A small attention model that has really learned the starter corpus."""
    settings = {
        "model.embedding_size": 48,
        "model.encoder_units": 32,
        "model.decoder_units": 64,
        "model.attention_units": 32,
        "training.optimizer": "muon",
        "training.learning_rate": 0.02,
        "training.decay": 0.5,
        "tokenizer.vocabulary_size": 900,
    }
    config = tiny_config(settings, pairs=4000, epochs=8)
    return nmtlib.train(starter, config, shared_folder / "trained" / "a model")


@pytest.fixture(scope="session")
def transformer(shared_folder, starter):
    """A small Transformer that has really learned the starter corpus."""
    settings = {
        "data.protect": True,
        "model.width": 48,
        "model.feed_forward": 96,
        "training.batch_tokens": 1000,
        "training.optimizer": "muon",
        "training.warmup_steps": 20,
        "training.decay": 0.5,
        "tokenizer.vocabulary_size": 900,
    }
    config = tiny_config(TRANSFORMER | settings, pairs=6000, epochs=6)
    return nmtlib.train(starter, config, shared_folder / "transformer" / "a model")
