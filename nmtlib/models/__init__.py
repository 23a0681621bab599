"""Encoder-decoder networks, all built from a config."""

from nmtlib.config import ModelConfig, Sizes
from nmtlib.models.base import TranslationModel
from nmtlib.models.bert import BertModel
from nmtlib.models.positionwise import PositionwiseModel
from nmtlib.models.recurrent import RecurrentModel
from nmtlib.models.transformer import Transformer


def build_model(config: ModelConfig, sizes: Sizes, precision: str = "float32") -> TranslationModel:
    policy = "mixed_bfloat16" if precision == "bfloat16" else "float32"
    if config.architecture == "transformer":
        return Transformer(config, sizes, policy)
    if config.architecture == "positionwise":
        return PositionwiseModel(config, sizes, policy)
    return (BertModel if config.encoder == "bert" else RecurrentModel)(config, sizes, policy)
