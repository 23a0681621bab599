"""Additive attention (Bahdanau, Cho and Bengio, 2015), and Luong, Pham and Manning's (2015)."""

from typing import Any

from nmtlib.backend import Tensor, keras, ops


def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """Weights that sum to 1 over the last axis, and are exactly 0 where `mask` is false."""
    return ops.softmax(ops.where(mask, ops.cast(scores, "float32"), -1e9), axis=-1)


def mix(scores: Tensor, memory: Tensor, source_mask: Tensor) -> tuple[Tensor, Tensor]:
    """The context vector and the attention weights, from scores (batch, target, source)."""
    weights = masked_softmax(scores, source_mask[:, None])  # (batch, target, source)
    context = ops.matmul(ops.cast(weights, memory.dtype), memory)  # (batch, target, memory)
    return context, weights


class BahdanauAttention(keras.layers.Layer):
    """score(s, h) = v · tanh(W s + U h), for a decoder state s and an encoder output h."""

    def __init__(self, query_size: int, memory_size: int, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.query_kernel = self.add_weight(name="query_kernel", shape=(query_size, units))  # W
        self.key_kernel = self.add_weight(name="key_kernel", shape=(memory_size, units))  # U
        self.score_vector = self.add_weight(name="score_vector", shape=(units, 1))  # v
        self.supports_masking = True
        self.built = True

    def keys(self, memory: Tensor) -> Tensor:
        """U h. It is the same at every decoder step, so it is computed once."""
        return ops.matmul(memory, self.key_kernel)  # (batch, source, units)

    def call(
        self, queries: Tensor, keys: Tensor, memory: Tensor, source_mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        projected = ops.matmul(queries, self.query_kernel)  # (batch, target, units)
        hidden = ops.tanh(projected[:, :, None] + keys[:, None])  # (batch, target, source, units)
        scores = ops.squeeze(ops.matmul(hidden, self.score_vector), -1)  # (batch, target, source)
        return mix(scores, memory, source_mask)


class LuongAttention(keras.layers.Layer):
    """score(s, h) = s · h, or, if `general`, s · W h."""

    def __init__(self, query_size: int, memory_size: int, general: bool, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.general = general
        if general:
            self.key_kernel = self.add_weight(name="key_kernel", shape=(memory_size, query_size))
        self.supports_masking = True
        self.built = True

    def keys(self, memory: Tensor) -> Tensor:
        return ops.matmul(memory, self.key_kernel) if self.general else memory

    def call(
        self, queries: Tensor, keys: Tensor, memory: Tensor, source_mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        scores = ops.einsum("btu,bsu->bts", queries, keys)  # (batch, target, source)
        return mix(scores, memory, source_mask)
