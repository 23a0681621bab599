"""Beam search over any model's step function. Width 1 is greedy search."""

from typing import NamedTuple

from nmtlib.backend import Tensor, keras, ops
from nmtlib.models.base import State, Step
from nmtlib.tokenization import BOS, EOS, PAD

IMPOSSIBLE = -1e9  # the score of an empty place in the beam


class Hypotheses(NamedTuple):
    tokens: Tensor  # (batch, beam, length), padded on the right
    scores: Tensor  # (batch, beam)


class _Search(NamedTuple):
    length: Tensor  # of the live hypotheses
    last_tokens: Tensor  # (batch * beam,)
    state: State
    live: Hypotheses  # scored by log-probability, as are the finished ones
    finished: Hypotheses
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


def beam_search(
    step: Step, state: State, limits: Tensor, longest: Tensor, beam: int, length_penalty: float
) -> Hypotheses:
    """The `beam` best translations of each sentence, best first, each with its end token.

    `state` has `beam` rows for each sentence. `limits` (batch,) caps each translation's length,
    end token included, and `longest` is at least the largest limit. Every token lowers a
    log-probability, so the final scores are divided by length ** `length_penalty`.
    """
    batch = ops.shape(limits)[0]
    positions = ops.arange(longest, dtype="int32")
    first_rows = ops.arange(batch, dtype="int32")[:, None] * beam  # (batch, 1)

    def extend(*fields: Tensor) -> _Search:
        search = _Search(*fields)
        length = search.length + 1
        logits, state, _ = step(search.last_tokens, search.state)
        vocabulary = logits.shape[-1]
        log_probs = ops.log_softmax(ops.cast(logits, "float32"))  # (batch * beam, vocabulary)
        log_probs = ops.reshape(log_probs, (batch, beam, vocabulary))

        # No special token, no empty translation, and nothing but the end token at the limit.
        ids = ops.arange(vocabulary, dtype="int32")
        at_limit = length >= limits  # (batch,)
        allowed = ops.where(
            at_limit[:, None], ids == EOS, ids >= EOS + ops.cast(length == 1, "int32")
        )
        totals = (
            log_probs
            + ops.where(allowed, 0.0, IMPOSSIBLE)[:, None]
            + search.live.scores[:, :, None]
        )

        # Of 2 * beam candidates at most `beam` end here, which leaves `beam` to go on with.
        scores, flat = ops.top_k(ops.reshape(totals, (batch, beam * vocabulary)), 2 * beam)
        parents, tokens = flat // vocabulary, flat % vocabulary  # (batch, 2 * beam)
        candidates = ops.where(
            positions == search.length, tokens[:, :, None], _pick(search.live.tokens, parents)
        )  # (batch, 2 * beam, longest)

        ends = (tokens == EOS) & (scores > IMPOSSIBLE / 2) & ~search.done[:, None]
        finished, _ = _best(
            ops.concatenate(
                [search.finished.scores, ops.where(ends, scores, IMPOSSIBLE)[:, :beam]], 1
            ),
            ops.concatenate([search.finished.tokens, candidates[:, :beam]], 1),
            beam,
        )
        live, chosen = _best(ops.where(tokens == EOS, IMPOSSIBLE, scores), candidates, beam)

        # Each survivor takes over the state of the hypothesis that it grew from.
        rows = ops.reshape(_pick(parents, chosen) + first_rows, (-1,))
        state = keras.tree.map_structure(lambda part: ops.take(part, rows, axis=0), state)

        # Poor early endings may fill the beam, so wait for a good one too. (CTranslate2's rule.)
        leader_ended = search.leader_ended | ends[:, 0]
        done = search.done | at_limit | (leader_ended & (finished.scores[:, -1] > IMPOSSIBLE / 2))
        last_tokens = ops.reshape(_pick(tokens, chosen), (-1,))
        return _Search(length, last_tokens, state, live, finished, leader_ended, done)

    empty = Hypotheses(
        ops.full((batch, beam, longest), PAD, "int32"),
        ops.full((batch, beam), IMPOSSIBLE, "float32"),
    )
    # All rows start alike, so only the first is live; else the beam would fill with copies.
    first = Hypotheses(empty.tokens, ops.where(ops.arange(beam) == 0, 0.0, empty.scores))
    search = _Search(
        ops.array(0, "int32"),
        ops.full((batch * beam,), BOS, "int32"),
        state,
        first,
        empty,
        limits < 0,
        limits < 0,
    )
    final = ops.while_loop(lambda *fields: ~ops.all(_Search(*fields).done), extend, tuple(search))
    tokens, scores = _Search(*final).finished
    lengths = ops.maximum(ops.sum(ops.cast(tokens != PAD, "float32"), axis=-1), 1.0)
    return _best(scores / ops.power(lengths, length_penalty), tokens, beam)[0]
