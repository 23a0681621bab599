"""The automatic recipe: a Transformer sized to the corpus, the budget and the machine.

A larger model learns more from each token, but gets through fewer. So the recipe takes the widest
model that the budget can feed well, and regularizes by how often it will see each pair.
"""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nmtlib.config import Config
from nmtlib.corpus.pairs import Corpus
from nmtlib.log import log
from nmtlib.presets import Settings, make_config
from nmtlib.translation.folder import ModelFolder

DEFAULT_MINUTES = 10.0
WIDTHS = (64, 96, 128, 160, 192, 256, 320, 384, 512)
TOKENS_PER_WEIGHT = 1.5  # the least training that a model should get
WEIGHTS_PER_TOKEN = 6.0  # the most weights that a corpus can support
MAX_EPOCHS = 40
MEMORY_EPOCHS = 2
START_UP_SECONDS = 12
BYTES_PER_TOKEN = 3.3  # in UTF-8; near enough for every script, before there is a tokenizer
CEILING_SHARE = 0.45  # of the speed of a bare matrix product, that a training step reaches


class Size(NamedTuple):
    width: int
    vocabulary: int

    @property
    def layers(self) -> tuple[int, int]:
        return (2, 2) if self.width < 160 else (3, 2) if self.width < 320 else (4, 3)

    @property
    def feed_forward(self) -> int:
        return 2 * self.width

    @property
    def weights(self) -> int:
        encoder, decoder = self.layers
        attention, feed_forward = 4 * self.width**2, 2 * self.width * self.feed_forward
        layers = (encoder + 2 * decoder) * attention + (encoder + decoder) * feed_forward
        return layers + self.vocabulary * self.width


def plan(
    corpus: Corpus,
    protocol: str = "sound",
    *,
    folder: str | Path | None = None,
    **given: Any,
) -> Config:
    """Choose a config for `corpus`. `given` are `make_config`'s keywords, and override the choice.

    If `folder` holds a run, its choices and its measurement of the machine are used again, so that
    it resumes, or is found finished, even if the recipe has changed.
    """

    def config_with(chosen: Settings) -> Config:
        budget = {"training.epochs": None, "training.minutes": DEFAULT_MINUTES}
        return make_config("transformer", protocol, **given, chosen=budget | chosen)

    asked = config_with({})
    saved = ModelFolder(folder) if folder else None
    earlier = saved.description().config if saved and saved.description_file.exists() else None
    speed = asked.training.machine_speed or (earlier.training.machine_speed if earlier else None)
    if asked.training.minutes and not speed:
        from nmtlib import backend

        speed = float(f"{backend.matrix_speed(asked.training.precision):.2g}")
    chosen = choose(corpus, asked, speed)
    if earlier and earlier.model.architecture == "transformer":
        chosen = {key: earlier.get(key) for key in chosen}
    config = config_with(chosen)
    if asked.training.minutes and not asked.training.epochs:
        config = config.override({"training.epochs": MAX_EPOCHS})
    log.info("Chosen: " + ", ".join(f"{key}={config.get(key)}" for key in chosen))
    return config


def choose(corpus: Corpus, asked: Config, speed: float | None) -> Settings:
    sample = corpus.pairs[:: 1 + len(corpus.pairs) // 20_000]
    lengths = 1 + np.array([[len(text.encode()) for text in p] for p in sample]) / BYTES_PER_TOKEN
    pairs = min(len(corpus.pairs), asked.data.pairs or math.inf) + len(corpus.extra)
    corpus_tokens = lengths.mean() * pairs
    budget = asked.training

    def batch_tokens(tokens: float) -> int:
        return int(np.clip(256 * round(0.85 * tokens**0.5 / 256), 256, 8192))

    def tokens_seen(size: Size) -> float:
        limits = [corpus_tokens * (budget.epochs or MAX_EPOCHS)]
        if budget.steps:
            limits.append(budget.steps * (budget.batch_tokens or np.clip(budget.steps, 256, 8192)))
        if budget.minutes and speed:
            seconds = max(60 * budget.minutes - START_UP_SECONDS, 6 * budget.minutes)
            limits.append(seconds * speed * 1e9 * CEILING_SHARE / (6 * size.weights))
        return min(limits)

    def size_of(width: int) -> Size:
        vocabulary = np.clip(min(25 * width, 6 * corpus_tokens**0.5), 1000, 16_000)
        return Size(width, int(round(vocabulary, -3)))

    sizes = [size_of(width) for width in WIDTHS]
    size = max(
        (
            size
            for size in sizes
            if size.weights * TOKENS_PER_WEIGHT <= tokens_seen(size)
            and size.weights <= WEIGHTS_PER_TOKEN * corpus_tokens
        ),
        default=sizes[0],
    )
    tokens = tokens_seen(size)
    passes, batch = tokens / corpus_tokens, batch_tokens(tokens)
    rate = 0.09 * size.width**-0.5
    # Decay makes the weights forget over 1 / (rate * decay) steps. That serves better than dropout.
    decay = np.clip(batch / (rate * MEMORY_EPOCHS * corpus_tokens), 0.05, 0.5)
    return {
        "model.width": size.width,
        "model.feed_forward": size.feed_forward,
        "model.encoder_layers": size.layers[0],
        "model.decoder_layers": size.layers[1],
        "model.dropout": min(0.2, round(passes / 10) / 20),
        "tokenizer.vocabulary_size": size.vocabulary,
        # One very long pair would widen every row.
        "data.max_tokens": int(np.clip(1.2 * np.quantile(lengths.max(axis=1), 0.999), 48, 256)),
        "data.protect": True,
        "training.batch_tokens": batch,
        "training.learning_rate": round(rate, 4),
        "training.weight_decay": round(float(decay), 2),
        "training.warmup_steps": int(min(100, tokens / batch / 10)),
    } | ({"training.machine_speed": speed} if speed else {})
