"""A Transformer's weights as the files of a CTranslate2 model.

`ctranslate2.specs` writes the same bytes, but only to disk, and it imports PyTorch where that is
installed, which takes seconds. CTranslate2 keeps reading each version of its format.
"""

import json
import struct

import numpy as np

from nmtlib.config import TransformerConfig
from nmtlib.numerics import NORM_EPSILON, position_table
from nmtlib.tokenization import BOS, EOS, SPECIAL_PIECES, UNK, Tokenizers

_BINARY_VERSION, _SPEC, _SPEC_REVISION = 6, "TransformerSpec", 7
_TYPES = ("float32", "int8", "int16")
# our block: CTranslate2's name for it, and our kernels in its order
_BLOCKS = {
    "self_attention": ("self_attention", ("query_key_value", "output")),
    "cross_attention": ("attention", ("query", "key_value", "output")),
    "feed_forward": ("ffn", ("inner", "output")),
}


def model_files(
    config: TransformerConfig, weights: dict[str, np.ndarray], tokenizers: Tokenizers
) -> dict[str, bytes]:
    settings = {
        "add_source_bos": False,
        "add_source_eos": True,
        "bos_token": SPECIAL_PIECES[BOS],
        "decoder_start_token": SPECIAL_PIECES[BOS],
        "eos_token": SPECIAL_PIECES[EOS],
        "unk_token": SPECIAL_PIECES[UNK],
        "layer_norm_epsilon": NORM_EPSILON,
    }
    return {
        "model.bin": _serialize(_variables(config, weights)),
        "config.json": json.dumps(settings, indent=1).encode(),
        "source_vocabulary.json": json.dumps(tokenizers.source.vocabulary).encode(),
        "target_vocabulary.json": json.dumps(tokenizers.target.vocabulary).encode(),
    }


def _variables(config: TransformerConfig, weights: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    source = weights["source_embedding/embeddings"]
    target = weights.get("target_embedding/embeddings", source)
    variables = {
        "encoder/embeddings_0/weight": source,
        "decoder/embeddings/weight": target,
        "decoder/projection/weight": weights.get("softmax/embeddings", target),
    }
    for side, layers in (("encoder", config.encoder_layers), ("decoder", config.decoder_layers)):
        variables[f"{side}/num_heads"] = np.array(config.heads, np.int16)
        variables[f"{side}/pre_norm"] = np.array(config.pre_norm, np.int8)
        variables[f"{side}/position_encodings/encodings"] = position_table(config.width)
        if config.pre_norm:
            variables[f"{side}/layer_norm/gamma"] = weights[f"{side}_norm/gain"]
        for depth in range(layers):
            for block, (their_block, kernels) in _BLOCKS.items():
                ours, theirs = f"{side}_{depth}_{block}", f"{side}/layer_{depth}/{their_block}"
                if (side, block) == ("encoder", "cross_attention"):
                    continue
                variables[f"{theirs}/layer_norm/gamma"] = weights[f"{ours}/gain"]
                for number, kernel in enumerate(kernels):
                    matrix = weights[f"{ours}/{kernel}_kernel"]
                    variables[f"{theirs}/linear_{number}/weight"] = matrix.T  # (outputs, inputs)
    return variables


def _serialize(variables: dict[str, np.ndarray]) -> bytes:
    def text(value: str) -> bytes:
        return struct.pack("<H", len(value) + 1) + value.encode() + b"\0"

    parts = [struct.pack("<I", _BINARY_VERSION), text(_SPEC)]
    parts.append(struct.pack("<II", _SPEC_REVISION, len(variables)))
    for name, array in variables.items():
        header = (array.ndim, *array.shape, _TYPES.index(array.dtype.name), array.nbytes)
        parts += [text(name), struct.pack(f"<B{array.ndim}IBI", *header), array.tobytes()]
    return b"".join([*parts, struct.pack("<I", 0)])  # no aliases
