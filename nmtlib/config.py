"""One frozen, validated description of an experiment. Unknown keys are errors."""

from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from nmtlib.errors import NmtError

MAX_TOKENS, MAX_BEAM = 1024, 64
BERT_HEAD, BERT_POSITIONS = 64, 512
Count = Annotated[int, Field(gt=0)]
Positive = Annotated[float, Field(gt=0)]
Rate = Annotated[float, Field(ge=0, lt=1)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
ConstrainedWeights = Literal[
    "encoder_input", "encoder_recurrent", "decoder_input", "decoder_recurrent"
]


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    @classmethod
    def check(cls, values: Any) -> Self:
        """Validate `values`; a mistake becomes one line that names the key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(str(part) for part in first["loc"] if part not in ARCHITECTURES)
            if first["type"] == "extra_forbidden":
                other = key.removeprefix("model.") in RecurrentConfig.model_fields
                other &= "transformer" in first["loc"]
                hint = " for a Transformer; try --preset attention" if other else ""
                raise NmtError(f"unknown setting {key}{hint}") from None
            if first["type"] == "union_tag_invalid":
                raise NmtError(f"model.architecture: choose {' or '.join(ARCHITECTURES)}") from None
            if first["type"] == "value_error":
                raise NmtError(str(first["ctx"]["error"])) from None
            raise NmtError(f"{key}: {first['msg'].lower()}, not {first['input']!r}") from None


class DataConfig(Section):
    pairs: Count | None = None
    """How many pairs to use; all if unset. With a shuffled split this includes dev and test."""
    sample: Literal["random", "first"] = "random"
    """Which pairs. The first lines of an Anki file are its shortest."""
    cleaning: Literal["keep", "ascii", "letters"] = "keep"
    """`letters` keeps only letters, in lowercase. `ascii` also folds them to ASCII."""
    deduplicate: bool = True
    """Drop repeats of a whole pair."""
    split: Literal["source", "shuffle", "purged"] = "source"
    """`source` keeps all translations of a sentence on one side; `shuffle` leaks them. `purged`
    has the dev and test sides of `shuffle`, and drops their sources from training."""
    held_out: Count | None = None
    """With `source`: cut dev and test to this many pairs each, and aim the split at it."""
    seed: Seed = 0
    """Seeds the sample and the shuffled split, apart from training."""
    max_tokens: Annotated[int, Field(ge=4, le=MAX_TOKENS)] = 128
    """Training pairs with a longer side are dropped and counted."""
    min_character_count: Count = 1
    """So are those with a character that the training side has less often than this."""
    protect: bool = False
    """Copy names, numbers, addresses and emoji past the model, and mend odd capitals."""


class TokenizerConfig(Section):
    kind: Literal["subwords", "words"] = "subwords"
    """One SentencePiece vocabulary for both languages, or a word list for each."""
    vocabulary_size: Annotated[int, Field(ge=8)] = 4000
    """Adapts, with a message, where the corpus cannot fill it or its alphabet does not fit."""
    min_count: Count = 1
    """With `words`: a word seen less often becomes `<unk>`, so the model learns that token."""
    fit_on: Literal["train", "all"] = "train"
    """`all` lets the vocabulary see dev and test."""


class RecurrentConfig(Section):
    architecture: Literal["recurrent"] = "recurrent"
    """The family of the model."""
    cell: Literal["lstm", "gru"] = "lstm"
    """The recurrent unit."""
    embedding_size: Count = 256
    """Width of a token's vector."""
    encoder: Literal["recurrent", "bert"] = "recurrent"
    """`bert` reads the source with self-attention, in heads of 64 units."""
    pretrained: str | None = None
    """A DistilBERT, by Hugging Face name or folder, for the encoder's weights and tokens."""
    encoder_units: Count = 256
    """Units in each direction; or BERT's width."""
    decoder_units: Count = 512
    """A dense layer bridges the states if this differs from the encoder's total."""
    encoder_layers: Count = 1
    """Stacked encoder layers."""
    decoder_layers: Count = 1
    """Stacked decoder layers."""
    residual: bool = False
    """Each layer above the first adds its input to its output, as in GNMT."""
    bidirectional: bool = True
    """Read the source in both directions."""
    teacher_forcing: bool = True
    """If false, the decoder reads the encoder's last output at every step, never a word."""
    attention: Literal["none", "bahdanau", "dot", "general"] = "bahdanau"
    """How source positions are scored. `dot` and `general` are Luong's."""
    attention_position: Literal["after", "feeding"] = "after"
    """Attend from the decoder's output, or feed the context into its recurrence."""
    attention_units: Count = 256
    """Width of Bahdanau's scoring network."""
    masking: bool = True
    """If false, sources are padded to the longest, and the model reads the padding."""
    tie_embeddings: bool = False
    """Score output tokens with the embedding table, which a joint vocabulary also shares."""
    embedding_dropout: Rate = 0.0
    """Dropout after both embeddings."""
    encoder_dropout: Rate = 0.0
    """Dropout after each encoder layer."""
    output_dropout: Rate = 0.0
    """Dropout before the softmax layer."""
    encoder_input_dropout: Rate = 0.0
    """Dropout on the inputs inside the encoder's cells."""
    encoder_recurrent_dropout: Rate = 0.0
    """Dropout on the state inside the encoder's cells. Rules out cuDNN on a GPU."""
    constraint: Literal["max_norm", "unit_norm"] = "max_norm"
    """What is done to each unit's incoming weights after an update."""
    constrained: tuple[ConstrainedWeights, ...] = ()
    """The weights that the constraint applies to."""
    max_norm: Positive = 3.0
    """The bound of `max_norm`."""

    @model_validator(mode="after")
    def _attention_needs_words(self) -> Self:
        if self.attention != "none" and not self.teacher_forcing:
            raise ValueError("model.teacher_forcing=false needs model.attention=none")
        return self

    @model_validator(mode="after")
    def _a_dot_product_needs_equal_widths(self) -> Self:
        if self.attention == "dot" and self.decoder_units != self.memory:
            raise ValueError(
                f"model.attention=dot needs model.decoder_units={self.memory}, the encoder's width"
            )
        return self

    @model_validator(mode="after")
    def _bert_fits(self) -> Self:
        if self.pretrained and self.encoder != "bert":
            raise ValueError("model.pretrained needs model.encoder=bert")
        if self.encoder == "bert" and (self.encoder_units % BERT_HEAD or not self.masking):
            raise ValueError(
                f"model.encoder=bert needs model.masking, and a multiple of {BERT_HEAD} "
                "as model.encoder_units"
            )
        return self

    @property
    def memory(self) -> int:
        """The width of the encoder's output."""
        return self.encoder_units * (2 if self.bidirectional and self.encoder != "bert" else 1)


class PositionwiseConfig(Section):
    architecture: Literal["positionwise"] = "positionwise"
    """The family of the model: one output for each position, and no word of its own read back."""
    positions: Annotated[int, Field(ge=3, le=MAX_TOKENS)] = 21
    """Both sides are padded to this many tokens. Longer training pairs are dropped and counted."""
    cell: Literal["lstm", "gru"] = "gru"
    """The recurrent unit."""
    units: Count = 128
    """Units in each recurrent layer and direction."""
    embedding_size: Count | None = None
    """Width of a token's vector. Without one, the model reads each id as a number."""
    bidirectional: bool = False
    """Read the source in both directions."""
    encoder_decoder: bool = False
    """Read the whole source first, and give a second layer the last output at every position."""
    dense_units: Count = 256
    """Width of the hidden layer before the softmax."""
    dense_dropout: Rate = 0.0
    """Dropout between the two dense layers."""

    attention: ClassVar[str] = "none"
    masking: ClassVar[bool] = False
    pretrained: ClassVar[None] = None


class TransformerConfig(Section):
    architecture: Literal["transformer"] = "transformer"
    """The family of the model."""
    width: Count = 192
    """The size of each position's vector. It must be even, and a multiple of `heads`."""
    heads: Count = 4
    """Attention heads in each layer."""
    feed_forward: Count = 768
    """Hidden units in each feed-forward block."""
    encoder_layers: Count = 3
    """Stacked encoder layers."""
    decoder_layers: Count = 1
    """Stacked decoder layers. They, and not the encoder's, set the cost of translating."""
    tie_embeddings: bool = True
    """Score output tokens with the embedding table, which a joint vocabulary also shares."""
    pre_norm: bool = True
    """Normalise what enters each block. If false, what leaves it, as the original paper does."""
    dropout: Rate = 0.0
    """Dropout after the embeddings and after each block."""

    attention: ClassVar[str] = "multi-head"
    masking: ClassVar[bool] = True
    pretrained: ClassVar[None] = None

    @model_validator(mode="after")
    def _heads_divide_the_width(self) -> Self:
        if self.width % self.heads or self.width % 2:
            raise ValueError(f"model.width must be even and a multiple of {self.heads} heads")
        return self


ModelConfig = RecurrentConfig | TransformerConfig | PositionwiseConfig
ARCHITECTURES = ("recurrent", "transformer", "positionwise")


class TrainingConfig(Section):
    epochs: Count | None = 30
    """Passes over the training pairs. Training ends at the first budget that it reaches."""
    steps: Count | None = None
    """A budget in updates."""
    minutes: Positive | None = None
    """A budget in wall-clock time."""
    patience: Count | None = None
    """Stop after this many epochs without a lower dev loss."""
    batch_size: Count = 64
    """The most rows in a batch."""
    batch_tokens: Count | None = None
    """For a Transformer, in place of `batch_size`: pack pairs into this many target positions."""
    optimizer: Literal["adam", "muon", "rmsprop", "sgd"] = "adam"
    """`muon` orthogonalises the updates of hidden matrices and leaves the rest to Adam."""
    adam_betas: tuple[Rate, Rate] = (0.9, 0.999)
    """How slowly Adam forgets the mean of the gradient, and that of its square."""
    learning_rate: Positive = 1e-3
    """The peak rate."""
    bert_rate: Annotated[float, Field(ge=0)] = 1.0
    """The share of the rate that a BERT encoder gets; 0 freezes it. Muon leaves it to Adam."""
    warmup_steps: Annotated[int, Field(ge=0)] = 0
    """Updates over which the rate rises from zero."""
    decay: Annotated[float, Field(ge=0, le=1)] = 0.0
    """The last share of the budget, over which the rate falls to zero."""
    weight_decay: Rate = 0.0
    """Matrices shrink by this times the rate at each update."""
    clip_norm: Positive | None = None
    """Scale the gradient down to this global norm."""
    label_smoothing: Rate = 0.0
    """Probability spread over the vocabulary. Reported losses leave it out."""
    shift_labels: bool = True
    """If false, the decoder reads the very tokens that it must predict, as in report E."""
    average_epochs: Count = 1
    """Score and keep the mean of the weights after this many of the latest epochs."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """The type of the arithmetic. Weights stay float32."""
    machine_speed: Positive | None = None
    """The GFLOP/s that the automatic recipe plans for. It measures them if this is unset."""
    seed: Seed = 0
    """Seeds the first weights, dropout and the order of batches."""

    @model_validator(mode="after")
    def _has_a_budget(self) -> Self:
        if self.epochs is None and self.steps is None and self.minutes is None:
            raise ValueError("set one of training.epochs, training.steps and training.minutes")
        return self


class EvaluationConfig(Section):
    beam: Annotated[int, Field(ge=1, le=MAX_BEAM)] = 4
    """Beam width; 1 is greedy."""
    length_penalty: Annotated[float, Field(ge=0)] = 1.0
    """Hypotheses are ranked by log-probability over length to this power."""
    metric: Literal["sound", "report"] = "sound"
    """`report`: one reference a row, and weights of 0.3 in BLEU-3."""


class Config(Section):
    data: DataConfig = DataConfig()
    tokenizer: TokenizerConfig = TokenizerConfig()
    model: ModelConfig = Field(default=RecurrentConfig(), discriminator="architecture")
    training: TrainingConfig = TrainingConfig()
    evaluation: EvaluationConfig = EvaluationConfig()

    @model_validator(mode="after")
    def _only_a_transformer_packs(self) -> Self:
        if self.training.batch_tokens and self.model.architecture != "transformer":
            raise ValueError("training.batch_tokens is for a Transformer; set training.batch_size")
        return self

    @property
    def token_limit(self) -> int:
        """The most tokens on a side of a training pair, with the end token."""
        if self.model.architecture == "positionwise":
            return min(self.data.max_tokens, self.model.positions + 1)
        if self.model.architecture == "recurrent" and self.model.encoder == "bert":
            return min(self.data.max_tokens, BERT_POSITIONS - 1)  # it adds a start token
        return self.data.max_tokens

    def get(self, key: str) -> Any:
        """The value of a dotted key, such as `model.cell`."""
        section, name = key.split(".")
        return getattr(getattr(self, section), name)

    def override(self, settings: dict[str, Any]) -> Config:
        """A copy with dotted keys replaced."""
        values = self.model_dump()
        if settings.get("model.architecture", self.model.architecture) != self.model.architecture:
            values["model"] = {}
        for key, value in settings.items():
            section, _, name = key.partition(".")
            if section not in values or not name:
                owners = [owner for owner in values if key in values[owner]]
                hint = f"; did you mean {owners[-1]}.{key}?" if owners else ""
                raise NmtError(f"unknown setting {key}{hint}")
            values[section][name] = value
        return Config.check(values)


class Sizes(NamedTuple):
    """What the corpus, not the config, decides about a model."""

    source_vocabulary: int
    target_vocabulary: int
    joint_vocabulary: bool
    longest_source: int  # in tokens, with the end token
