"""Beam search over any model's step function. Width 1 is greedy search."""

from typing import Any, NamedTuple

from nmtlib import backend
from nmtlib.backend import Tensor, keras, ops
from nmtlib.models.base import State, Step, take_rows
from nmtlib.tokenization import BOS, EOS, PAD

IMPOSSIBLE = -1e9  # the score of an empty place in the beam
_BLOCK = 32


class Hypotheses(NamedTuple):
    tokens: Tensor  # (batch, beam, length), padded on the right
    scores: Tensor  # (batch, beam)


class _Beams(NamedTuple):
    """The sentences that are still in the search."""

    sentences: Tensor  # (batch,): where each stood at the start
    live: Hypotheses  # scored by log-probability, as are the finished ones
    last_tokens: Tensor  # (batch, beam)
    leader_ended: Tensor  # (batch,): at some step, the likeliest candidate was an ending
    done: Tensor  # (batch,)


def _best(scores: Tensor, tokens: Tensor, count: int) -> tuple[Hypotheses, Tensor]:
    """The `count` best hypotheses of each sentence, and where they stood."""
    scores, chosen = ops.top_k(scores, count)
    return Hypotheses(_pick(tokens, chosen), scores), chosen


def _pick(table: Tensor, chosen: Tensor) -> Tensor:
    """table[b, chosen[b, k]] for every sentence b and place k."""
    batch, width, *rest = ops.shape(table)
    rows = chosen + ops.arange(batch, dtype="int32")[:, None] * width
    return ops.take(ops.reshape(table, (batch * width, *rest)), rows, axis=0)


def wide_top_k(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`top_k`, but quick on long rows: the best scores lie in the blocks with the best maxima."""
    batch, width = ops.shape(scores)
    if spare := -width % _BLOCK:
        scores = ops.pad(scores, [[0, 0], [0, spare]], constant_values=float("-inf"))
    blocks = ops.reshape(scores, (batch, (width + spare) // _BLOCK, _BLOCK))
    _, leading = ops.top_k(ops.max(blocks, axis=-1), min(count, blocks.shape[1]))
    best, places = ops.top_k(ops.reshape(_pick(blocks, leading), (batch, -1)), count)
    return best, _pick(leading, places // _BLOCK) * _BLOCK + places % _BLOCK


def _staying(done: Tensor) -> Tensor:
    """The sentences to go on with. They leave in eights, as each new shape needs new kernels."""
    order = ops.argsort(ops.cast(done, "int32"))
    if backend.COMPILES_EACH_SHAPE:
        return order
    return order[: (ops.sum(ops.cast(~done, "int32")) + 7) // 8 * 8]


def beam_search(
    step: Step, state: State, limits: Tensor, longest: Tensor, beam: int, length_penalty: float
) -> Hypotheses:
    """The `beam` best translations of each sentence, best first, each with its end token.

    `state` has `beam` rows for each sentence. `limits` (batch,) caps each translation's length,
    end token included, and `longest` is at least the largest limit. Every token lowers a
    log-probability, so the final scores are divided by length ** `length_penalty`.
    """
    positions = ops.arange(longest, dtype="int32")

    def extend(written: Tensor, state: State, beams: _Beams, found: Hypotheses) -> tuple[Any, ...]:
        logits, state, _ = step(ops.reshape(beams.last_tokens, (-1,)), state)
        batch, vocabulary = ops.shape(beams.done)[0], logits.shape[-1]
        log_probs = ops.log_softmax(ops.cast(logits, "float32"))  # (batch * beam, vocabulary)
        log_probs = ops.reshape(log_probs, (batch, beam, vocabulary))

        # No special token, no empty translation, and nothing but the end token at the limit.
        ids = ops.arange(vocabulary, dtype="int32")
        at_limit = written + 1 >= take_rows(limits, beams.sentences)  # (batch,)
        usual = ops.where(ids >= EOS + ops.cast(written == 0, "int32"), 0.0, IMPOSSIBLE)
        barred = take_rows(
            ops.stack([usual, ops.where(ids == EOS, 0.0, IMPOSSIBLE)]), ops.cast(at_limit, "int32")
        )
        totals = log_probs + barred[:, None] + beams.live.scores[:, :, None]

        # Of 2 * beam candidates at most `beam` end here, which leaves `beam` to go on with.
        scores, flat = wide_top_k(ops.reshape(totals, (batch, beam * vocabulary)), 2 * beam)
        parents, tokens = flat // vocabulary, flat % vocabulary  # (batch, 2 * beam)
        candidates = ops.where(
            positions == written, tokens[:, :, None], _pick(beams.live.tokens, parents)
        )  # (batch, 2 * beam, longest)

        ends = (tokens == EOS) & (scores > IMPOSSIBLE / 2) & ~beams.done[:, None]
        finished = take_rows(found, beams.sentences)
        finished, _ = _best(
            ops.concatenate([finished.scores, ops.where(ends, scores, IMPOSSIBLE)[:, :beam]], 1),
            ops.concatenate([finished.tokens, candidates[:, :beam]], 1),
            beam,
        )
        found = keras.tree.map_structure(
            lambda old, new: ops.scatter_update(old, beams.sentences[:, None], new), found, finished
        )
        live, chosen = _best(ops.where(tokens == EOS, IMPOSSIBLE, scores), candidates, beam)

        # Poor early endings may fill the beam, so wait for a good one too. (CTranslate2's rule.)
        leader_ended = beams.leader_ended | ends[:, 0]
        done = beams.done | at_limit | (leader_ended & (finished.scores[:, -1] > IMPOSSIBLE / 2))
        beams = _Beams(beams.sentences, live, _pick(tokens, chosen), leader_ended, done)

        # Each survivor takes over the state of the hypothesis that it grew from.
        staying = _staying(done)
        rows = take_rows(_pick(parents, chosen), staying) + staying[:, None] * beam
        state = take_rows(state, ops.reshape(rows, (-1,)))
        return written + 1, state, take_rows(beams, staying), found

    batch = ops.shape(limits)[0]
    empty = Hypotheses(
        ops.full((batch, beam, longest), PAD, "int32"),
        ops.full((batch, beam), IMPOSSIBLE, "float32"),
    )
    beams = _Beams(
        ops.arange(batch, dtype="int32"),
        # All rows start alike, so only the first is live; else the beam would fill with copies.
        Hypotheses(empty.tokens, ops.where(ops.arange(beam) == 0, 0.0, empty.scores)),
        ops.full((batch, beam), BOS, "int32"),
        limits < 0,
        limits < 0,
    )
    *_, (tokens, scores) = ops.while_loop(
        lambda _written, _state, beams, _found: ~ops.all(beams.done),
        extend,
        (ops.array(0, "int32"), state, beams, empty),
    )
    lengths = ops.maximum(ops.sum(ops.cast(tokens != PAD, "float32"), axis=-1), 1.0)
    return _best(scores / ops.power(lengths, length_penalty), tokens, beam)[0]
