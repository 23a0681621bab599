"""Every recurrent encoder-decoder, from report A's baseline to attention feeding the recurrence."""

from typing import Any, NamedTuple

from nmtlib.backend import Tensor, keras, ops
from nmtlib.config import RecurrentConfig, Sizes
from nmtlib.models.attention import BahdanauAttention, LuongAttention
from nmtlib.models.base import State, Step, TranslationModel, sentence_of_each_row, take_rows
from nmtlib.models.lstm import LSTM
from nmtlib.tokenization import PAD

layers = keras.layers
CELLS = {"lstm": LSTM, "gru": layers.GRU}


class Encoded(NamedTuple):
    memory: Tensor  # (batch, source, memory): the encoder's output at each position
    keys: Tensor  # (batch, source, attention units), or None without attention
    mask: Tensor  # (batch, source): the positions that may be read
    summary: Tensor  # (batch, memory): the output after the whole sentence
    states: list[list[Tensor]]  # the first state of each decoder layer


class RecurrentModel(TranslationModel):
    def __init__(self, config: RecurrentConfig, sizes: Sizes, policy: str) -> None:
        super().__init__(name="recurrent", dtype=policy)
        self.config, self.sizes = config, sizes
        self.attends = config.attention != "none"
        self.feeds = self.attends and config.attention_position == "feeding"
        self._make_embeddings()
        self._make_encoder()
        self._make_decoder()
        self.built = True

    def encode(self, source: Tensor, training: bool = False) -> Encoded:
        """Read the source: one output for each token, and a last state to start the decoder."""
        if not self.config.masking:  # as the report does: pad to the longest, and read it all
            width = self.sizes.longest_source
            source = ops.pad(source, [[0, 0], [0, width]])[:, :width]
        mask = source != PAD if self.config.masking else source >= PAD  # (batch, source)
        memory = self.embedding_dropout(self.source_embedding(source), training=training)
        for depth, directions in enumerate(self.encoder):
            results = [rnn(memory, mask=mask, training=training) for rnn in directions]
            outputs = [results[0][0], *(ops.flip(result[0], 1) for result in results[1:])]
            joined = self.encoder_dropout(ops.concatenate(outputs, -1), training=training)
            memory = self._stack(depth, memory, joined)
        # An LSTM's state is (output, cell), a GRU's is (output,). Join the directions of each.
        last = [ops.concatenate(parts, -1) for parts in zip(*(r[1:] for r in results), strict=True)]
        first = [self.bridge[n](state) for n, state in enumerate(last)] if self.bridge else last
        keys = self.attention.keys(memory) if self.attends else None
        return Encoded(memory, keys, mask, last[0], [first] * len(self.decoder))

    def call(
        self, source: Tensor, previous: Tensor, training: bool = False
    ) -> tuple[Tensor, Tensor]:
        encoded = self.encode(source, training)
        outputs = self._decoder_inputs(previous, encoded, training)  # (batch, target, inputs)
        if self.feeds:
            features, weights = self._scan(outputs, encoded)
        else:
            # No target mask: padding comes last, so it cannot reach a position that counts.
            for depth, rnn in enumerate(self.decoder):
                result = rnn(outputs, initial_state=encoded.states[depth])[0]
                outputs = self._stack(depth, outputs, result)  # (batch, target, units)
            features, weights = self._attend_after(outputs, encoded)
        return self._logits(features, training), weights

    def start(self, source: Tensor, beam: int, longest: Tensor) -> tuple[Step, State]:
        sources, owners = self.encode(source), sentence_of_each_row(source, beam)

        def step(tokens: Tensor, state: State) -> tuple[Tensor, State, Tensor]:
            owners, states = state
            encoded = take_rows(sources, owners)
            inputs = self._decoder_inputs(tokens[:, None], encoded)[:, 0]  # (rows, inputs)
            features, states, weights = self._advance(inputs, states, encoded)
            return self._logits(features), [owners, states], weights

        return step, [owners, take_rows(sources.states, owners)]

    def _stack(self, depth: int, inputs: Tensor, outputs: Tensor) -> Tensor:
        """What a layer hands to the one above."""
        return inputs + outputs if self.config.residual and depth else outputs

    def _decoder_inputs(self, previous: Tensor, encoded: Encoded, training: bool = False) -> Tensor:
        if self.config.teacher_forcing:
            return self.embedding_dropout(self.target_embedding(previous), training=training)
        # The baseline never sees a word of its own: only the summary, again at every position.
        return encoded.summary[:, None] * ops.ones_like(previous, self.compute_dtype)[:, :, None]

    def _attend_after(self, outputs: Tensor, encoded: Encoded) -> tuple[Tensor, Tensor]:
        """Report A's way: each decoder output asks what to look at, and is joined to the answer."""
        if not self.attends:
            nothing = ops.zeros_like(encoded.mask, "float32")[:, None]  # (batch, 1, source)
            return outputs, nothing * ops.zeros_like(outputs[:, :, :1], "float32")
        context, weights = self.attention(outputs, encoded.keys, encoded.memory, encoded.mask)
        return ops.concatenate([outputs, context], -1), weights  # (batch, target, units + memory)

    def _advance(
        self, inputs: Tensor, states: State, encoded: Encoded
    ) -> tuple[Tensor, State, Tensor]:
        """One decoder step: its features, the next states and its attention weights."""
        if self.feeds:  # the paper's way: ask with the last state, and feed the answer in
            query = states[-1][0][:, None]  # (rows, 1, units)
            context, weights = self.attention(query, encoded.keys, encoded.memory, encoded.mask)
            inputs = ops.concatenate([inputs, context[:, 0]], -1)
        next_states = []
        for depth, rnn in enumerate(self.decoder):
            output, state = rnn.cell(inputs, states[depth])
            inputs = self._stack(depth, inputs, output)  # (rows, units)
            next_states.append(list(state))
        if self.feeds:
            features = ops.concatenate([inputs[:, None], context], -1)
        else:
            features, weights = self._attend_after(inputs[:, None], encoded)
        return features[:, 0], next_states, weights[:, 0]

    def _scan(self, inputs: Tensor, encoded: Encoded) -> tuple[Tensor, Tensor]:
        """`_advance` at each target position in turn, as each context needs the step before."""

        def advance(carry: Any, step_inputs: Tensor) -> tuple[Any, Any]:
            carry = self._advance(step_inputs, carry[1], encoded)
            return carry, carry  # on TensorFlow, `scan` can stack only what it carries

        features = ops.concatenate([encoded.states[-1][0], encoded.summary], -1)
        first = (features, encoded.states, ops.cast(encoded.mask, "float32"))
        _, (features, _, weights) = ops.scan(advance, first, ops.swapaxes(inputs, 0, 1))
        return ops.swapaxes(features, 0, 1), ops.swapaxes(weights, 0, 1)

    def _logits(self, features: Tensor, training: bool = False) -> Tensor:
        projected = self.projection(self.output_dropout(features, training=training))
        if not self.config.tie_embeddings:
            return projected  # (..., vocabulary)
        table = ops.cast(self.target_embedding.embeddings, self.compute_dtype)
        return ops.matmul(projected, ops.transpose(table))

    def _embedding(self, name: str, vocabulary: int) -> keras.layers.Embedding:
        width = self.config.embedding_size
        spread = keras.initializers.RandomNormal(stddev=width**-0.5)
        return self.make(layers.Embedding, name, None, vocabulary, width, spread)

    def _rnn(self, side: str, name: str, inputs: int, units: int, **options: Any) -> Any:
        config = self.config
        constraint = (
            keras.constraints.MaxNorm(config.max_norm)
            if config.constraint == "max_norm"
            else keras.constraints.UnitNorm()
        )
        for weights, option in (("input", "kernel"), ("recurrent", "recurrent")):
            if f"{side}_{weights}" in config.constrained:
                options[f"{option}_constraint"] = constraint
        options |= {"return_sequences": True, "return_state": True}
        return self.make(CELLS[config.cell], f"{side}_{name}", inputs, units, **options)

    def _make_embeddings(self) -> None:
        config, sizes = self.config, self.sizes
        self.source_embedding = self._embedding("source_embedding", sizes.source_vocabulary)
        if config.tie_embeddings and sizes.joint_vocabulary:
            self.target_embedding = self.source_embedding
        elif config.teacher_forcing or config.tie_embeddings:
            self.target_embedding = self._embedding("target_embedding", sizes.target_vocabulary)

    def _make_encoder(self) -> None:
        config = self.config
        self.encoder = [
            [
                self._rnn(
                    "encoder",
                    f"{depth}_{direction}",
                    config.memory if depth else config.embedding_size,
                    config.encoder_units,
                    go_backwards=direction == "backward",
                    zero_output_for_mask=True,
                    dropout=config.encoder_input_dropout,
                    recurrent_dropout=config.encoder_recurrent_dropout,
                )
                for direction in ["forward", "backward"][: 1 + config.bidirectional]
            ]
            for depth in range(config.encoder_layers)
        ]

    def _make_decoder(self) -> None:
        config, width = self.config, self.config.embedding_size
        memory, units = config.memory, config.decoder_units
        state_parts = ["output", "cell"] if config.cell == "lstm" else ["output"]
        self.bridge = [
            self.make(layers.Dense, f"bridge_{part}", memory, units, "tanh")
            for part in state_parts
            if memory != units or config.encoder == "bert"
        ]
        inputs = (width if config.teacher_forcing else memory) + memory * self.feeds
        self.decoder = [
            self._rnn("decoder", str(depth), units if depth else inputs, units)
            for depth in range(config.decoder_layers)
        ]
        named = {"name": "attention", "dtype": self.dtype_policy}
        if config.attention == "bahdanau":
            self.attention = BahdanauAttention(units, memory, config.attention_units, **named)
        elif self.attends:
            self.attention = LuongAttention(units, memory, config.attention == "general", **named)
        features = units + memory * self.attends
        if config.tie_embeddings:
            self.projection = self.make(layers.Dense, "readout", features, width)
        else:
            vocabulary = self.sizes.target_vocabulary
            self.projection = self.make(layers.Dense, "softmax", features, vocabulary)

        self.embedding_dropout, self.encoder_dropout, self.output_dropout = (
            layers.Dropout(getattr(config, name), name=name, dtype=self.dtype_policy)
            for name in ("embedding_dropout", "encoder_dropout", "output_dropout")
        )
