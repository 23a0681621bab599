"""Lets a user confirm, on their own GPU, what the project's tests cannot."""

import time

import numpy as np

from nmtlib import backend
from nmtlib.backend import ops
from nmtlib.config import Sizes
from nmtlib.corpus.starter import starter_corpus
from nmtlib.models import build_model
from nmtlib.models.base import assign_variables, read_variables
from nmtlib.presets import make_config
from nmtlib.tokenization import fit_tokenizers
from nmtlib.training.batches import Batches
from nmtlib.training.loop import compile_objective

CHECKED = {
    "LSTM": {},
    "GRU": {"model.cell": "gru"},
    "attention feeding the recurrence": {"model.attention_position": "feeding"},
}
TOLERANCE = 0.02  # in probability; a GPU multiplies float32 with a 10-bit mantissa
STEPS = 40


def check_gpu() -> bool:
    print(", ".join(f"{name}: {value}" for name, value in backend.describe().items()))
    if not backend.gpu():
        print("No GPU is visible. docs/gpu.md says how to set one up.")
        return False
    results = {name: compare_with_cpu(settings) for name, settings in CHECKED.items()}
    passed = True
    for name, result in results.items():
        good = result["device"] == "GPU" and result["learned"] and result["difference"] < TOLERANCE
        passed &= good
        print(
            f"{'ok  ' if good else 'FAIL'} {name}: ran on the {result['device']}, "
            f"{'learned' if result['learned'] else 'did not learn'} in {result['seconds']:.0f} s, "
            f"largest difference from the CPU's probabilities {result['difference']:.1e}"
        )
    return passed


def compare_with_cpu(settings: dict[str, str]) -> dict:
    """Train briefly on the default device, then run the same weights there and on the CPU."""
    config = make_config("attention", settings=settings | {"tokenizer.kind": "words"})
    pairs = starter_corpus().pairs[::10]
    tokenizers = fit_tokenizers(pairs, config.tokenizer)
    batches = Batches(pairs, tokenizers, max_shapes=1)  # one shape, so rows of every length
    sizes = Sizes(len(tokenizers.source), len(tokenizers.target), False, 64)
    model = build_model(config.model, sizes)
    started = time.monotonic()
    losses = (
        compile_objective(model, config.training, "float32")
        .fit(
            backend.as_dataset(lambda: batches.forever(0)),
            epochs=2,
            steps_per_epoch=STEPS // 2,
            shuffle=False,
            verbose=0,
        )
        .history["cross_entropy"]
    )
    seconds = time.monotonic() - started

    batch = next(batches.epoch(0))
    here = ops.softmax(model(batch["source"], batch["previous"])[0])
    with backend.on_cpu():
        twin = build_model(config.model, sizes)
        assign_variables(twin.named_weights(), read_variables(model.named_weights()))
        for layer in twin.layers:
            if hasattr(layer, "use_cudnn"):
                layer.use_cudnn = False
        on_cpu = ops.softmax(twin(batch["source"], batch["previous"])[0])
    return {
        "device": backend.device_of(here),
        "learned": losses[1] < losses[0],
        "seconds": seconds,
        "difference": float(np.abs(backend.to_numpy(here) - backend.to_numpy(on_cpu)).max()),
    }
