"""Encoder-decoder networks, all built from a config."""

from nmtlib.config import RecurrentConfig, Sizes
from nmtlib.models.base import TranslationModel
from nmtlib.models.recurrent import RecurrentModel


def build_model(
    config: RecurrentConfig, sizes: Sizes, precision: str = "float32"
) -> TranslationModel:
    policy = "mixed_bfloat16" if precision == "bfloat16" else "float32"
    return RecurrentModel(config, sizes, policy)
