"""A head start for a Transformer: what counting can tell in a second, it need not learn.

Tokens that have the same neighbours start with like embeddings, and one column of the table says
how common each is.
"""

import itertools

import numpy as np

from nmtlib.models.transformer import Transformer
from nmtlib.tokenization import PAD
from nmtlib.training.batches import Batches

SAMPLE_BATCHES = 1000
CONTEXTS = 768  # only the commonest tokens count as neighbours, which bounds time and memory
COUNTED_SHARE = 0.7  # of an embedding; the rest is random, which tells like tokens apart
SPREAD, FREQUENCY_SPREAD = 0.06, 0.12


def give_head_start(model: Transformer, batches: Batches) -> None:
    rng = np.random.default_rng(batches.seed)
    sample = list(itertools.islice(batches.epoch(0), SAMPLE_BATCHES))
    source, target = (
        np.concatenate([batch[side][batch[side] != PAD] for batch in sample])
        for side in ("source", "labels")
    )
    texts = {model.source_embedding: source, model.target_embedding: target, model.softmax: target}
    if model.source_embedding is model.target_embedding:
        texts[model.source_embedding] = np.concatenate([source, target])
    for table, tokens in texts.items():
        vocabulary, width = table.embeddings.shape
        counted = neighbour_vectors(tokens, vocabulary, width, rng)
        mixed = COUNTED_SHARE * counted + (1 - COUNTED_SHARE) * rng.normal(size=counted.shape)
        vectors = SPREAD * _unit_rows(mixed)
        if table is model.softmax:  # it has no bias, so this column stands in for one
            frequency = np.log1p(np.bincount(target, minlength=vocabulary))
            vectors[:, -1] = FREQUENCY_SPREAD * _unit_rows(frequency - frequency.mean())
        table.embeddings.assign(vectors)
    if model.config.tie_embeddings and model.config.pre_norm:
        # A token's embedding reaches the softmax almost unchanged, and would vote for itself.
        # With every other sign flipped, those votes cancel.
        model.decoder_norm.gain.assign(np.resize([-1.0, 1.0], model.config.width))


def neighbour_vectors(
    tokens: np.ndarray, vocabulary: int, width: int, rng: np.random.Generator
) -> np.ndarray:
    """(vocabulary, width): the main components of what comes before and after each token."""
    ranks = np.argsort(np.argsort(-np.bincount(tokens, minlength=vocabulary), kind="stable"))
    sides = []
    for token, neighbour in ((tokens[:-1], tokens[1:]), (tokens[1:], tokens[:-1])):
        counts = np.zeros((vocabulary, min(vocabulary, CONTEXTS)), np.float32)
        common = ranks[neighbour] < CONTEXTS
        np.add.at(counts, (token[common], ranks[neighbour[common]]), 1)
        # What chance alone would give; the 5 keeps a few sightings from counting for much.
        expected = np.outer(counts.sum(axis=1) + 5, counts.sum(axis=0) + 5) / len(tokens)
        sides.append(np.log1p(counts / expected))
    profiles = _unit_rows(np.hstack(sides))  # (vocabulary, 2 * contexts)
    profiles -= profiles.mean(axis=0)
    variances, axes = np.linalg.eigh(profiles.T @ profiles)  # the largest come last
    # The root evens out the components, and the rotation spreads each over all columns.
    components = profiles @ axes[:, -width:] / np.maximum(variances[-width:], 1) ** 0.25
    rotation, _ = np.linalg.qr(rng.normal(size=(width, width)))
    return _unit_rows(components @ rotation[: components.shape[1]])


def _unit_rows(rows: np.ndarray) -> np.ndarray:
    return rows / np.sqrt(np.mean(rows * rows, axis=-1, keepdims=True) + 1e-12)
