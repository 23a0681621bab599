"""Report C's five designs. Each has one output for every position, and never reads its own."""

from nmtlib.backend import Tensor, keras, ops
from nmtlib.config import PositionwiseConfig, Sizes
from nmtlib.models.base import (
    State,
    Step,
    TranslationModel,
    sentence_of_each_row,
    take_rows,
    to_width,
)
from nmtlib.models.recurrent import CELLS
from nmtlib.tokenization import EOS

layers = keras.layers


class PositionwiseModel(TranslationModel):
    writes_padding = True

    def __init__(self, config: PositionwiseConfig, sizes: Sizes, policy: str) -> None:
        super().__init__(name="positionwise", dtype=policy)
        self.config, make, cell = config, self.make, CELLS[config.cell]
        if width := config.embedding_size:
            self.embedding = make(
                layers.Embedding, "source_embedding", None, sizes.source_vocabulary, width
            )
        # The positions are few and fixed, but unrolling them would rule out cuDNN.
        each = {"return_sequences": True}
        self.readers = [
            make(cell, name, width or 1, config.units, go_backwards=name == "backward", **each)
            for name in ["forward", "backward"][: 1 + config.bidirectional]
        ]
        features = config.units * len(self.readers)
        if config.encoder_decoder:
            self.writer = make(cell, "decoder", features, config.units, **each)
            features = config.units
        self.hidden = make(layers.Dense, "hidden", features, config.dense_units, "relu")
        self.dropout = layers.Dropout(config.dense_dropout, dtype=self.dtype_policy)
        self.softmax = make(layers.Dense, "softmax", config.dense_units, sizes.target_vocabulary)
        self.built = True

    def logits(self, source: Tensor, training: bool = False) -> Tensor:
        source = to_width(source, self.config.positions)  # (batch, positions)
        if self.config.embedding_size:
            x = self.embedding(source)  # (batch, positions, embedding)
        else:  # the commonest word is the number 1, the next is 2, and padding is 0
            x = ops.cast(ops.maximum(source - EOS, 0), self.compute_dtype)[:, :, None]
        read = [rnn(x) for rnn in self.readers]  # each (batch, positions, units), in its own order
        if self.config.encoder_decoder:
            summary = ops.concatenate([outputs[:, -1:] for outputs in read], -1)
            x = self.writer(ops.repeat(summary, self.config.positions, axis=1))
        else:
            x = ops.concatenate([read[0], *(ops.flip(outputs, 1) for outputs in read[1:])], -1)
        x = self.dropout(self.hidden(x), training=training)  # (batch, positions, dense units)
        return self.softmax(x)  # (batch, positions, vocabulary)

    def call(
        self, source: Tensor, previous: Tensor, training: bool = False
    ) -> tuple[Tensor, Tensor]:
        logits = self.logits(source, training)
        no_attention = ops.zeros_like(logits[:, :, :1], "float32")
        return logits, no_attention

    def start(self, source: Tensor, beam: int, longest: Tensor) -> tuple[Step, State]:
        logits, positions = self.logits(source), self.config.positions
        vocabulary = logits.shape[-1]
        ending = ops.where(ops.arange(vocabulary) == EOS, 0.0, -1e4)  # after the last position
        table = ops.concatenate([logits, ops.zeros_like(logits[:, :1]) + ending], axis=1)
        table = ops.reshape(table, (-1, vocabulary))

        def step(tokens: Tensor, state: State) -> tuple[Tensor, State, Tensor]:
            owners, places = state
            logits = take_rows(table, owners * (positions + 1) + ops.minimum(places, positions))
            return logits, [owners, places + 1], logits[:, :1] * 0

        owners = sentence_of_each_row(source, beam)
        return step, [owners, ops.zeros_like(owners)]
