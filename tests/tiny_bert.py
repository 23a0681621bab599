"""A DistilBERT of seeded random weights, laid out as on the hub.

`python tests/tiny_bert.py`, with the `pretrained` extra, records what transformers makes of it.
"""

import json
import string
import tempfile
from pathlib import Path

import numpy as np
import safetensors.numpy

RECORDED = Path(__file__).parent / "saved" / "distilbert_outputs.json"
TEXTS = ["Tom sleeps.", "The dogs see 猫 and Müller!"]
PIECES = [
    *["[PAD]", "tom", "the", "[UNK]", "dog", "[CLS]", "[SEP]", "sleep", ".", "!"],
    *string.ascii_lowercase,
    *(f"##{letter}" for letter in string.ascii_lowercase),
]
WIDTH, LAYERS = 128, 2


def write(folder):
    folder.mkdir(exist_ok=True)
    shapes = {
        "embeddings.word_embeddings": (len(PIECES), WIDTH),
        "embeddings.position_embeddings": (512, WIDTH),
        "embeddings.LayerNorm": (WIDTH,),
    }
    for layer in (f"transformer.layer.{depth}" for depth in range(LAYERS)):
        shapes |= {f"{layer}.attention.{n}_lin": (WIDTH, WIDTH) for n in ("q", "k", "v", "out")}
        shapes |= {f"{layer}.ffn.lin1": (4 * WIDTH, WIDTH), f"{layer}.ffn.lin2": (WIDTH, 4 * WIDTH)}
        shapes |= {f"{layer}.{name}_layer_norm": (WIDTH,) for name in ("sa", "output")}
    rng, tensors = np.random.RandomState(0), {}  # this generator's stream never changes
    for name, shape in shapes.items():
        tensors[f"distilbert.{name}.weight"] = rng.normal(len(shape) == 1, 0.15, shape)
        if not name.endswith("_embeddings"):
            tensors[f"distilbert.{name}.bias"] = rng.normal(0, 0.15, shape[0])
    tensors = {name: values.astype("float32") for name, values in tensors.items()}
    safetensors.numpy.save_file(tensors, folder / "model.safetensors")

    sizes = {"dim": WIDTH, "hidden_dim": 4 * WIDTH, "n_layers": LAYERS, "n_heads": WIDTH // 64}
    rest = {"vocab_size": len(PIECES), "max_position_embeddings": 512, "activation": "gelu"}
    (folder / "config.json").write_text(json.dumps({"model_type": "distilbert"} | sizes | rest))
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    tokenizer = {
        "version": "1.0",
        "added_tokens": [
            {"id": number, "content": piece, "special": True} | flags
            for number, piece in enumerate(PIECES)
            if piece.startswith("[")
        ],
        "normalizer": {"type": "BertNormalizer", "strip_accents": None}
        | dict.fromkeys(("clean_text", "handle_chinese_chars", "lowercase"), True),
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {piece: number for number, piece in enumerate(PIECES)},
        },
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


def by_transformers(folder):
    """For each text, the first 8 numbers of the output at each position."""
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder)
    outputs = (model(**tokenizer(text, return_tensors="pt"))[0][0, :, :8] for text in TEXTS)
    return [output.detach().double().numpy().round(5).tolist() for output in outputs]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        RECORDED.write_text(json.dumps(by_transformers(write(Path(scratch)))) + "\n")
