"""Report E's model: BERT (Devlin et al., 2019) reads the source for a recurrent decoder.

The layers are those of DistilBERT, so that its pretrained weights fit them.
"""

from typing import Any

from nmtlib.backend import Tensor, keras, ops
from nmtlib.config import BERT_HEAD, BERT_POSITIONS
from nmtlib.models.recurrent import Encoded, RecurrentModel
from nmtlib.models.transformer import attend, drop, split_heads
from nmtlib.tokenization import BOS, PAD


class _Part(keras.layers.Layer):
    def __init__(self, width: int, dropout: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.width = width
        self.dropout = keras.layers.Dropout(dropout, dtype=self.dtype_policy)
        self.built = True

    def matrix(self, name: str, *shape: int) -> keras.Variable:
        return self.add_weight(shape, keras.initializers.RandomNormal(stddev=0.02), name=name)

    def dense(self, name: str, inputs: int, outputs: int) -> list[keras.Variable]:
        bias = self.add_weight((outputs,), "zeros", name=f"{name}_bias")
        return [self.matrix(f"{name}_kernel", inputs, outputs), bias]

    def norm(self, name: str) -> list[keras.Variable]:
        starts = {f"{name}_gain": "ones", f"{name}_bias": "zeros"}
        return [self.add_weight((self.width,), start, name=n) for n, start in starts.items()]


def project(x: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
    return ops.matmul(x, kernel) + bias


def layer_norm(x: Tensor, gain: Tensor, bias: Tensor) -> Tensor:
    exact = ops.cast(x, "float32")
    exact -= ops.mean(exact, axis=-1, keepdims=True)
    exact *= ops.rsqrt(ops.mean(exact * exact, axis=-1, keepdims=True) + 1e-12)
    return ops.cast(exact, x.dtype) * gain + bias


class BertEmbedding(_Part):
    """A learned vector for each token, plus a learned one for its position."""

    def __init__(self, vocabulary: int, width: int, dropout: float, **kwargs: Any) -> None:
        super().__init__(width, dropout, **kwargs)
        self.tokens = self.matrix("tokens", vocabulary, width)
        self.positions = self.matrix("positions", BERT_POSITIONS, width)
        self.scale = self.norm("norm")

    def call(self, source: Tensor, training: bool = False) -> Tensor:
        places = ops.arange(ops.shape(source)[1])
        x = ops.take(self.tokens, source, axis=0) + ops.take(self.positions, places, axis=0)
        return drop(self.dropout, layer_norm(x, *self.scale), training)


class BertLayer(_Part):
    def __init__(self, width: int, dropout: float, **kwargs: Any) -> None:
        super().__init__(width, dropout, **kwargs)
        self.fused = self.dense("query_key_value", width, 3 * width)
        self.joined = self.dense("attention_output", width, width)
        self.inner = self.dense("inner", width, 4 * width)
        self.outer = self.dense("output", 4 * width, width)
        self.first_norm, self.second_norm = self.norm("attention_norm"), self.norm("output_norm")

    def call(self, x: Tensor, readable: Tensor, training: bool = False) -> Tensor:
        parts = ops.split(project(x, *self.fused), 3, axis=-1)  # each (batch, source, width)
        queries, keys, values = (split_heads(part, self.width // BERT_HEAD) for part in parts)
        mixed, _ = attend(queries, keys, values, readable[:, None])
        x += drop(self.dropout, project(mixed, *self.joined), training)
        x = layer_norm(x, *self.first_norm)
        hidden = ops.gelu(project(x, *self.inner), approximate=False)  # (batch, source, 4 * width)
        x += drop(self.dropout, project(hidden, *self.outer), training)
        return layer_norm(x, *self.second_norm)


class BertModel(RecurrentModel):
    def read(self, source: Tensor, training: bool = False) -> Tensor:
        """(batch, 1 + source, width): BERT's outputs, with that of a start token first."""
        source = ops.pad(source, [[0, 0], [1, 0]], constant_values=BOS)
        training = training and self.source_embedding.trainable
        x = self.source_embedding(source, training=training)
        for layer in self.encoder:
            x = layer(x, source != PAD, training=training)
        return x

    def encode(self, source: Tensor, training: bool = False) -> Encoded:
        """The start token's output is the context vector, from which the decoder starts."""
        outputs = self.read(source, training)
        context, memory = outputs[:, 0], outputs[:, 1:]  # (batch, width), (batch, source, width)
        first = [bridge(context) for bridge in self.bridge]
        keys = self.attention.keys(memory) if self.attends else None
        return Encoded(memory, keys, source != PAD, context, [first] * len(self.decoder))

    def freeze_encoder(self) -> None:
        for layer in (self.source_embedding, *self.encoder):
            layer.trainable = False

    def _make_embeddings(self) -> None:
        self.target_embedding = self._embedding("target_embedding", self.sizes.target_vocabulary)

    def _make_encoder(self) -> None:
        config, options = self.config, {"dtype": self.dtype_policy}
        sizes = config.encoder_units, config.encoder_dropout
        self.source_embedding = BertEmbedding(
            self.sizes.source_vocabulary, *sizes, name="bert_embedding", **options
        )
        self.encoder: list[Any] = [
            BertLayer(*sizes, name=f"bert_{depth}", **options)
            for depth in range(config.encoder_layers)
        ]
