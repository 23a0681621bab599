import itertools

import numpy as np
import pytest

from helpers import TRANSFORMER, random_model, softmax
from nmtlib.backend import compile_inference, ops, to_numpy
from nmtlib.decoding import beam_search, wide_top_k
from nmtlib.tokenization import BOS, EOS

SOURCE = np.array([[4, 5, 6, 3], [6, 3, 0, 0], [5, 5, 3, 0]], np.int32)
WORDS = (4, 5, 6)


@pytest.fixture(scope="module", params=[0, 1, 2])
def model(request):
    settings = [{}, {"model.attention_position": "feeding"}, TRANSFORMER][request.param]
    return random_model(settings, vocabulary=7, seed=request.param)


def compiled_search(model, beam, length_penalty=1.0):
    def run(source, limits):
        longest = 2 * ops.shape(source)[1]  # 8, but open on TensorFlow, as the engine's is
        step, state = model.start(source, beam, longest)
        return beam_search(step, state, limits, longest, beam, length_penalty)

    return compile_inference(run, model)


def search(model, beam, limits, length_penalty=1.0):
    found = compiled_search(model, beam, length_penalty)(SOURCE, np.array(limits, np.int32))
    return [[row[row > 0].tolist() for row in rows] for rows in found.tokens], found.scores


def teacher_forced(model, source, targets):
    """The log-probability of each target, without any search."""
    labels = np.array([target + [0] * (8 - len(target)) for target in targets], np.int32)
    previous = np.pad(labels, [(0, 0), (1, 0)], constant_values=BOS)[:, :-1]
    logits = to_numpy(model(np.tile(source, (len(targets), 1)), previous))[0]
    chosen = np.take_along_axis(np.log(softmax(logits)), labels[..., None], -1)[..., 0]
    return (chosen * (labels > 0)).sum(1)


@pytest.mark.parametrize("length_penalty", [0.0, 1.0])
def test_a_wide_beam_finds_the_best_of_all_outputs(model, length_penalty):
    everything = [[*words, EOS] for n in (1, 2, 3) for words in itertools.product(WORDS, repeat=n)]
    tokens, scores = search(model, 40, [4, 4, 4], length_penalty)
    for row, source in enumerate(SOURCE):
        lengths = np.array([len(target) for target in everything])
        exact = teacher_forced(model, source, everything) / lengths**length_penalty
        assert tokens[row][0] == everything[exact.argmax()]
        np.testing.assert_allclose(scores[row, :39], np.sort(exact)[::-1], atol=1e-4)


def test_width_one_is_greedy(model):
    tokens, _ = search(model, 1, [8, 8, 8])
    for row, source in enumerate(SOURCE):
        written = []
        while EOS not in written:
            logits = to_numpy(model(source[None], np.array([[BOS, *written]], np.int32)))[0][0, -1]
            allowed = [EOS] if len(written) == 7 else [*WORDS, EOS] if written else WORDS
            written.append(max(allowed, key=logits.__getitem__))
        assert tokens[row] == [written]


def test_scores_are_the_teacher_forced_ones_and_limits_hold(model):
    limits = [8, 3, 5]
    tokens, scores = search(model, 3, limits)
    for row, source in enumerate(SOURCE):
        lengths = np.array([len(target) for target in tokens[row]])
        assert lengths.max() <= limits[row]
        assert len(set(map(tuple, tokens[row]))) == 3
        expected = teacher_forced(model, source, tokens[row]) / lengths
        np.testing.assert_allclose(scores[row], expected, atol=1e-4)


@pytest.mark.parametrize("width", [9, 64, 1001])
def test_wide_top_k_agrees_with_a_sort(width):
    scores = np.random.default_rng(width).normal(size=(5, width)).astype("float32")
    scores[0, :8] += 10  # all in one block
    best, places = to_numpy(wide_top_k(ops.array(scores), 8))
    np.testing.assert_array_equal(places, np.argsort(-scores)[:, :8])
    np.testing.assert_array_equal(best, -np.sort(-scores)[:, :8])


def test_sentences_that_leave_the_search_do_not_disturb_the_rest(model):
    rng = np.random.default_rng(0)
    sources, limits = SOURCE[rng.integers(3, size=30)], rng.integers(2, 9, 30).astype(np.int32)
    run = compiled_search(model, 3)
    together = run(sources, limits)
    for row in range(30):
        alone = run(sources[row : row + 1], limits[row : row + 1])
        np.testing.assert_array_equal(alone.tokens[0, 0], together.tokens[row, 0])
        np.testing.assert_allclose(alone.scores[0], together.scores[row], atol=1e-4)


def test_poor_early_endings_do_not_stop_the_search():
    # The model wants six words. At each step its second choice is to end at once.
    table = np.full((8, 7), -20, "float32")
    table[:6, 4], table[:6, EOS], table[6:, EOS] = 0, -5, 0

    def step(tokens, position):
        return ops.take(table, position, axis=0), position + 1, None

    found = beam_search(step, ops.zeros((2,), "int32"), ops.array([8], "int32"), 8, 2, 1.0)
    assert to_numpy(found.tokens)[0, 0].tolist() == [4] * 6 + [EOS, 0]
