import numpy as np

import nmtlib

TINY = {
    "model.embedding_size": 12,
    "model.encoder_units": 8,
    "model.decoder_units": 16,
    "model.attention_units": 10,
    "model.tie_embeddings": False,
    "model.embedding_dropout": 0.0,
    "model.output_dropout": 0.0,
    "tokenizer.vocabulary_size": 400,
    "training.batch_size": 32,
    "training.optimizer": "adam",
    "training.learning_rate": 0.01,
    "training.warmup_steps": 0,
    "training.decay": 0.0,
    "training.weight_decay": 0.0,
    "training.label_smoothing": 0.0,
    "training.patience": None,
    "training.precision": "float32",
}


TRANSFORMER = {
    "model.architecture": "transformer",
    "model.width": 16,
    "model.heads": 2,
    "model.feed_forward": 24,
    "model.encoder_layers": 2,
    "model.decoder_layers": 2,
    "training.batch_tokens": 400,
}


def tiny_config(settings=None, **shortcuts):
    """A recurrent model, unless `settings` holds `TRANSFORMER`."""
    settings = settings or {}
    if settings.get("model.architecture") == "transformer":
        rest = {key: value for key, value in TINY.items() if not key.startswith("model.")}
        return nmtlib.make_config("transformer", settings=rest | settings, **shortcuts)
    return nmtlib.make_config("attention", settings=TINY | settings, **shortcuts)


def as_arguments(settings):
    """The same settings for the command line."""
    import json

    return [
        part for key, value in settings.items() for part in ("--set", f"{key}={json.dumps(value)}")
    ]


def random_model(settings=None, vocabulary=20, seed=0):
    """A tiny model whose weights are large enough for every input to matter."""
    from nmtlib.config import Sizes
    from nmtlib.models import build_model

    model = build_model(tiny_config(settings).model, Sizes(vocabulary, vocabulary, True, 9))
    rng = np.random.default_rng(seed)
    for weight in model.named_weights().values():
        weight.assign(rng.normal(0, 0.5, weight.shape).astype("float32"))
    return model


def write_pairs(path, pairs):
    path.write_text("".join(f"{source}\t{target}\n" for source, target in pairs), encoding="utf-8")
    return path


def softmax(scores):
    exponentials = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return exponentials / exponentials.sum(axis=-1, keepdims=True)
