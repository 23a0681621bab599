"""Training speed of report A's final model: nmtlib against the usual way of writing it.

    python benchmarks/final_model.py [--steps 36] [--rounds 2] [--output FILE]

Both sides train the same layers with Adam on batches of 64 from the report's 50,000 pairs, each
in a process of its own, turn about. The usual way pads to the longest sentence, feeds one-hot
targets, and takes Keras's LSTM, Adam and loss. It runs in float32, and again in bfloat16.
"""

import argparse
import itertools
import json
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

SIDES = ("nmtlib", "usual float32", "usual bfloat16")


def measure(side: str, steps: int) -> dict[str, Any]:
    from nmtlib import backend, make_config
    from nmtlib.backend import keras
    from nmtlib.config import Sizes
    from nmtlib.corpus.catalogue import load_corpus
    from nmtlib.corpus.splits import split_corpus
    from nmtlib.models import build_model, recurrent
    from nmtlib.tokenization import fit_tokenizers
    from nmtlib.training.batches import Batches
    from nmtlib.training.loop import compile_objective, shape_budget

    config = make_config("final", "report", pairs=50_000)
    splits = split_corpus(load_corpus("tatoeba-deu"), config.data)
    tokenizers = fit_tokenizers(splits.train + splits.dev + splits.test, config.tokenizer)
    ours = side == "nmtlib"
    batches = Batches(splits.train, tokenizers, max_shapes=shape_budget() if ours else 1)
    precision = backend.choose_precision(recurrent=True) if ours else side.split()[1]
    sizes = Sizes(len(tokenizers.source), len(tokenizers.target), False, 64)
    if not ours:
        recurrent.LSTM = keras.layers.LSTM  # type: ignore[misc]
    model = build_model(config.model, sizes, precision)

    # The same batches twice: the first pass compiles, and the second is timed.
    sample = list(itertools.islice(batches.epoch(0), steps if ours else max(1, steps // 6)))
    if ours:
        trainer = compile_objective(model, config.training, precision)
        data = backend.as_dataset(lambda: itertools.cycle(sample))
    else:

        class Usual(keras.Model):
            def __init__(self) -> None:
                super().__init__(dtype="float32")
                self.model, self.built = model, True

            def call(self, inputs: Any, training: bool = False) -> Any:
                return keras.ops.cast(self.model(*inputs, training=training)[0], "float32")

        def one_hot() -> Iterator[Any]:
            for batch in itertools.cycle(sample):
                targets = np.zeros((*batch["labels"].shape, sizes.target_vocabulary), np.float32)
                np.put_along_axis(targets, batch["labels"][..., None], 1, axis=-1)
                yield (batch["source"], batch["previous"]), targets

        trainer, data = Usual(), one_hot()
        trainer.compile(
            "adam", keras.losses.CategoricalCrossentropy(from_logits=True), metrics=["accuracy"]
        )

    ends: list[float] = []
    clock = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: ends.append(time.monotonic()))
    trainer.fit(
        data, epochs=2, steps_per_epoch=len(sample), shuffle=False, verbose=0, callbacks=[clock]
    )
    pairs = sum(int(batch["labels"].any(axis=1).sum()) for batch in sample)
    return backend.describe() | {
        "side": side,
        "precision": precision,
        "weights": model.count_params(),
        "pairs_per_second": round(pairs / (ends[1] - ends[0]), 1),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=36)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--output", type=Path)
    parser.add_argument("--side", choices=SIDES, help="measure this side alone")
    options = parser.parse_args()
    if options.side:
        print(json.dumps(measure(options.side, options.steps)))
        return
    command = [sys.executable, __file__, "--steps", str(options.steps), "--side"]
    runs = [
        json.loads(subprocess.check_output([*command, side])) for side in SIDES * options.rounds
    ]
    speed = {
        s: np.mean([run["pairs_per_second"] for run in runs if run["side"] == s]) for s in SIDES
    }
    for side in SIDES:
        ratio = speed["nmtlib"] / speed[side]
        print(f"{side:<16}{speed[side]:8.1f} pairs/s; nmtlib is {ratio:.1f} times that")
    if options.output:
        options.output.write_text(json.dumps(runs, indent=1) + "\n")


if __name__ == "__main__":
    main()
