"""A pretrained DistilBERT's tokens and weights, as the start of a run."""

import json
import re
from pathlib import Path

import numpy as np

from nmtlib.config import BERT_HEAD, BERT_POSITIONS
from nmtlib.errors import NmtError
from nmtlib.hub import model_folder
from nmtlib.models.base import TranslationModel, assign_variables
from nmtlib.tokenization import WordPieceTokenizer
from nmtlib.translation.folder import read_tensors

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_DENSE = {"attention_output": "attention.out_lin", "inner": "ffn.lin1", "output": "ffn.lin2"}
_NORMS = {"attention_norm": "sa_layer_norm", "output_norm": "output_layer_norm"}


def fetch(name: str) -> Path:
    folder = model_folder(name, _FILES)
    if missing := [file for file in _FILES if not (folder / file).is_file()]:
        raise NmtError(f"{name} has no {missing[0]}; fetch it with `hf download {name}`")
    return folder


def tokenizer(name: str) -> WordPieceTokenizer:
    return WordPieceTokenizer((fetch(name) / "tokenizer.json").read_bytes())


def load_into(model: TranslationModel, name: str) -> None:
    folder, layers, width = fetch(name), model.config.encoder_layers, model.config.encoder_units
    needed = {
        "model_type": "distilbert",
        "activation": "gelu",
        "n_layers": layers,
        "dim": width,
        "n_heads": width // BERT_HEAD,
        "hidden_dim": 4 * width,
        "max_position_embeddings": BERT_POSITIONS,
    }
    found = json.loads((folder / "config.json").read_bytes())
    for key, value in needed.items():
        if found.get(key) != value:
            raise NmtError(f"{name} has {key}={found.get(key)}, and this encoder needs {value}")
    tensors = read_tensors(folder / "model.safetensors")[0]
    theirs = {re.sub(r"^distilbert\.", "", key): value for key, value in tensors.items()}
    values = _renamed(theirs, layers, tokenizer(name).their_ids)
    assign_variables({n: w for n, w in model.named_weights().items() if n in values}, values)


def _renamed(theirs: dict[str, np.ndarray], layers: int, ids: list[int]) -> dict[str, np.ndarray]:
    """Under our names. PyTorch keeps a kernel as (outputs, inputs)."""
    ours = {
        "bert_embedding/tokens": theirs["embeddings.word_embeddings.weight"][ids],
        "bert_embedding/positions": theirs["embeddings.position_embeddings.weight"],
        "bert_embedding/norm_gain": theirs["embeddings.LayerNorm.weight"],
        "bert_embedding/norm_bias": theirs["embeddings.LayerNorm.bias"],
    }
    sources = {name: [part] for name, part in (_DENSE | _NORMS).items()}
    sources["query_key_value"] = [f"attention.{letter}_lin" for letter in "qkv"]
    for depth in range(layers):
        for name, parts in sources.items():
            for kind, own in (("weight", "gain" if name in _NORMS else "kernel"), ("bias", "bias")):
                arrays = [theirs[f"transformer.layer.{depth}.{part}.{kind}"] for part in parts]
                ours[f"bert_{depth}/{name}_{own}"] = np.concatenate(arrays).T
    return ours
