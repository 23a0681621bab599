"""The Transformer (Vaswani et al., 2017), with RMS normalisation and without biases.

A row may hold several sentences, one after another. Its end and start tokens tell where each
begins, so the masks and positions are worked out here, and a batch needs nothing but tokens.
"""

from typing import Any

from nmtlib import backend
from nmtlib.backend import Tensor, keras, ops
from nmtlib.config import Sizes, TransformerConfig
from nmtlib.models.attention import masked_softmax
from nmtlib.models.base import State, Step, TranslationModel, sentence_of_each_row, take_rows
from nmtlib.numerics import NORM_EPSILON, position_table
from nmtlib.tokenization import BOS, EOS

OUTPUT_GAIN = 0.1  # each block starts by adding little to its input


@backend.fuse
def rms_norm(x: Tensor, gain: Tensor) -> Tensor:
    exact = ops.cast(x, "float32")
    exact *= ops.rsqrt(ops.mean(exact * exact, axis=-1, keepdims=True) + NORM_EPSILON)
    return ops.cast(exact * gain, x.dtype)


class Norm(keras.layers.Layer):
    """Scales each vector to a root mean square of 1, then each of its parts by a learned gain."""

    def __init__(self, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.gain = self.add_weight((width,), "ones", name="gain", autocast=False)
        self.built = True

    def call(self, x: Tensor) -> Tensor:
        return rms_norm(x, ops.copy(self.gain))


def drop(dropout: keras.layers.Dropout, x: Tensor, training: bool) -> Tensor:
    """Dropout with one mask for all rows, as they are independent and random numbers are dear."""
    return x * dropout(ops.ones_like(x[:1]), training=True) if training and dropout.rate else x


class Block(keras.layers.Layer):
    """Something whose result is added to its input: x + f(norm(x)), or else norm(x + f(x))."""

    def __init__(self, config: TransformerConfig, name: str, **kwargs: Any) -> None:
        super().__init__(name=name, **kwargs)
        self.config = config
        self.norm = Norm(config.width, dtype=self.dtype_policy)
        self.dropout = keras.layers.Dropout(config.dropout, dtype=self.dtype_policy)

    def kernel(self, name: str, inputs: int, outputs: int, gain: float = 1.0) -> keras.Variable:
        spread = keras.initializers.RandomNormal(stddev=gain * inputs**-0.5)
        return self.add_weight((inputs, outputs), spread, name=f"{name}_kernel")

    def enter(self, x: Tensor) -> Tensor:
        return self.norm(x) if self.config.pre_norm else x

    def leave(self, x: Tensor, result: Tensor, training: bool) -> Tensor:
        x += drop(self.dropout, result, training)
        return x if self.config.pre_norm else self.norm(x)


class FeedForward(Block):
    def __init__(self, config: TransformerConfig, name: str, **kwargs: Any) -> None:
        super().__init__(config, name, **kwargs)
        self.inner = self.kernel("inner", config.width, config.feed_forward)
        self.outer = self.kernel("output", config.feed_forward, config.width, OUTPUT_GAIN)
        self.built = True

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        hidden = ops.relu(ops.matmul(self.enter(x), self.inner))  # (batch, length, feed_forward)
        return self.leave(x, ops.matmul(hidden, self.outer), training)


def split_heads(x: Tensor, heads: int) -> Tensor:
    """(batch, length, width) to (batch, heads, length, width / heads)."""
    return ops.swapaxes(ops.reshape(x, (*ops.shape(x)[:2], heads, x.shape[-1] // heads)), 1, 2)


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """softmax(Q K' / sqrt(size)) V in each head, with the heads joined again; and the weights."""
    batch, heads, length, size = ops.shape(queries)
    scores = ops.einsum("bhqs,bhks->bhqk", queries * size**-0.5, keys)
    weights = masked_softmax(scores, mask[:, None])  # (batch, heads, queries, keys)
    mixed = ops.matmul(ops.cast(weights, values.dtype), values)  # (batch, heads, queries, size)
    return ops.reshape(ops.swapaxes(mixed, 1, 2), (batch, length, heads * size)), weights


class SelfAttention(Block):
    def __init__(self, config: TransformerConfig, name: str, **kwargs: Any) -> None:
        super().__init__(config, name, **kwargs)
        self.fused = self.kernel("query_key_value", config.width, 3 * config.width)
        self.outer = self.kernel("output", config.width, config.width, OUTPUT_GAIN)
        self.built = True

    def call(
        self, x: Tensor, allowed: Tensor, cache: State = None, training: bool = False
    ) -> tuple[Tensor, State]:
        """`cache` holds the keys and values of earlier positions, and is returned with these."""
        parts = ops.split(ops.matmul(self.enter(x), self.fused), 3, axis=-1)
        queries, *known = (split_heads(part, self.config.heads) for part in parts)
        if cache is not None:
            known = [ops.concatenate(both, axis=2) for both in zip(cache, known, strict=True)]
        mixed, _ = attend(queries, known[0], known[1], allowed)
        return self.leave(x, ops.matmul(mixed, self.outer), training), known


class CrossAttention(Block):
    def __init__(self, config: TransformerConfig, name: str, **kwargs: Any) -> None:
        super().__init__(config, name, **kwargs)
        self.query = self.kernel("query", config.width, config.width)
        self.fused = self.kernel("key_value", config.width, 2 * config.width)
        self.outer = self.kernel("output", config.width, config.width, OUTPUT_GAIN)
        self.built = True

    def read(self, memory: Tensor) -> list[Tensor]:
        """The source's keys and values. They are the same at every step, so are computed once."""
        parts = ops.split(ops.matmul(memory, self.fused), 2, axis=-1)
        return [split_heads(part, self.config.heads) for part in parts]

    def call(
        self, x: Tensor, source: list[Tensor], allowed: Tensor, training: bool = False
    ) -> tuple[Tensor, Tensor]:
        # In a search, all the hypotheses of a sentence ask their questions of one copy of it.
        asking = ops.reshape(self.enter(x), (ops.shape(allowed)[0], -1, self.config.width))
        queries = split_heads(ops.matmul(asking, self.query), self.config.heads)
        mixed, weights = attend(queries, source[0], source[1], allowed)
        result = ops.reshape(ops.matmul(mixed, self.outer), ops.shape(x))
        return self.leave(x, result, training), weights


def same_sentence(first: Tensor, second: Tensor) -> Tensor:
    return first[:, :, None] == second[:, None, :]  # (batch, first, second)


def sentence_numbers(marks: Tensor) -> tuple[Tensor, Tensor]:
    """For each position, counted from 1, its sentence; and its place in it, counted from 0."""
    sentences = ops.cumsum(ops.cast(marks, "int32"), axis=1)  # (batch, length)
    return sentences, ops.sum(ops.cast(not_later(sentences), "int32"), axis=-1) - 1


def not_later(sentences: Tensor) -> Tensor:
    """(batch, length, length): what each position may see if it must not look ahead."""
    index = ops.arange(ops.shape(sentences)[1])
    return same_sentence(sentences, sentences) & (index[:, None] >= index)


class Transformer(TranslationModel):
    def __init__(self, config: TransformerConfig, sizes: Sizes, policy: str) -> None:
        super().__init__(name="transformer", dtype=policy)
        self.config = config
        width, options = config.width, {"dtype": self.dtype_policy}

        def table(name: str, vocabulary: int) -> keras.layers.Embedding:
            spread = keras.initializers.RandomNormal(stddev=0.025)
            layer = keras.layers.Embedding(vocabulary, width, spread, name=name, **options)
            layer.build()
            return layer

        self.source_embedding = self.target_embedding = table(
            "source_embedding", sizes.source_vocabulary
        )
        if not (config.tie_embeddings and sizes.joint_vocabulary):
            self.target_embedding = table("target_embedding", sizes.target_vocabulary)
        self.softmax = self.target_embedding
        if not config.tie_embeddings:
            self.softmax = table("softmax", sizes.target_vocabulary)
        self.dropout = keras.layers.Dropout(config.dropout, **options)
        self.encoder = [
            [
                SelfAttention(config, f"encoder_{depth}_self_attention", **options),
                FeedForward(config, f"encoder_{depth}_feed_forward", **options),
            ]
            for depth in range(config.encoder_layers)
        ]
        self.decoder = [
            [
                SelfAttention(config, f"decoder_{depth}_self_attention", **options),
                CrossAttention(config, f"decoder_{depth}_cross_attention", **options),
                FeedForward(config, f"decoder_{depth}_feed_forward", **options),
            ]
            for depth in range(config.decoder_layers)
        ]
        self.encoder_norm, self.decoder_norm = (
            Norm(width, name=name, **options) if config.pre_norm else keras.layers.Identity()
            for name in ("encoder_norm", "decoder_norm")
        )
        self.built = True

    def embed(self, table: Any, tokens: Tensor, places: Tensor, training: bool) -> Tensor:
        positions = ops.cast(position_table(self.config.width), self.compute_dtype)
        x = table(tokens) * self.config.width**0.5 + ops.take(positions, places, axis=0)
        return drop(self.dropout, x, training)  # (batch, length, width)

    def encode(self, source: Tensor, training: bool = False) -> tuple[list[Any], Tensor]:
        """Each decoder layer's keys and values of the source, and each position's sentence."""
        # A sentence begins after an end token. So padding is a sentence too, that none attends to.
        begins = ops.pad(source[:, :-1], [[0, 0], [1, 0]], constant_values=EOS) == EOS
        sentences, places = sentence_numbers(begins)
        x = self.embed(self.source_embedding, source, places, training)
        allowed = same_sentence(sentences, sentences)
        for attention, feed_forward in self.encoder:
            x = feed_forward(attention(x, allowed, training=training)[0], training=training)
        memory = self.encoder_norm(x)  # (batch, source, width)
        return [cross.read(memory) for _, cross, _ in self.decoder], sentences

    def decode(
        self,
        x: Tensor,
        own: Tensor,
        caches: list[State],
        memories: list[Any],
        across: Tensor,
        training: bool = False,
    ) -> tuple[Tensor, list[State], list[Tensor]]:
        """Logits, grown caches, and each layer's attention to the source.

        `own` and `across` say which target and which source positions each position may see.
        """
        grown, attention = [], []
        for blocks, cache, memory in zip(self.decoder, caches, memories, strict=True):
            x, cache = blocks[0](x, own, cache, training=training)
            x, weights = blocks[1](x, memory, across, training=training)
            x = blocks[2](x, training=training)
            grown.append(cache)
            attention.append(weights)  # (batch, heads, target, source)
        table = ops.cast(self.softmax.embeddings, self.compute_dtype)
        logits = ops.matmul(self.decoder_norm(x), ops.transpose(table))
        return logits, grown, attention

    def call(
        self, source: Tensor, previous: Tensor, training: bool = False
    ) -> tuple[Tensor, Tensor]:
        logits, weights = self.look(source, previous, training)
        return logits, ops.mean(weights[:, -1], axis=1)

    def look(
        self, source: Tensor, previous: Tensor, training: bool = False
    ) -> tuple[Tensor, Tensor]:
        memories, source_sentences = self.encode(source, training)
        sentences, places = sentence_numbers(previous == BOS)
        x = self.embed(self.target_embedding, previous, places, training)
        own, across = not_later(sentences), same_sentence(sentences, source_sentences)
        no_caches = [None] * len(self.decoder)
        logits, _, weights = self.decode(x, own, no_caches, memories, across, training)
        return logits, ops.stack(weights, axis=1)

    def start(self, source: Tensor, beam: int, longest: Tensor) -> tuple[Step, State]:
        sources, owners = self.encode(source), sentence_of_each_row(source, beam)
        rows = ops.shape(owners)[0]
        # Where shapes may not change, the cache starts full of blanks and sheds one at each step.
        shed = int(backend.COMPILES_EACH_SHAPE)
        heads = self.config.heads
        blank = ops.zeros((rows, heads, shed * longest, self.config.width // heads))

        def step(tokens: Tensor, state: State) -> tuple[Tensor, State, Tensor]:
            owners, places, caches = state  # the keys and values are (rows, heads, length, size)
            memories, sentences = take_rows(sources, owners[::beam])
            caches = keras.tree.map_structure(lambda part: part[:, :, shed:], caches)
            age = ops.flip(ops.arange(ops.shape(caches[0][0])[2] + 1), 0)
            own = (age <= places[:, None])[:, None]  # (rows, 1, length + 1)
            x = self.embed(self.target_embedding, tokens[:, None], places[:, None], False)
            logits, caches, weights = self.decode(x, own, caches, memories, sentences[:, None] == 1)
            last = ops.reshape(ops.mean(weights[-1], axis=1), (ops.shape(tokens)[0], -1))
            return logits[:, 0], [owners, places + 1, caches], last  # last: (rows, source)

        return step, [owners, ops.zeros_like(owners), [[blank, blank] for _ in self.decoder]]
