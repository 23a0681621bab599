"""Time and memory of `nmt train` on generated corpora, up to its hundredth step.

python benchmarks/scale.py 200000 2000000
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from nmtlib import hardware
from task import RECORDS

WORDS, MEAN_LENGTH, STEPS = 50_000, 14, 100
# The size that ten minutes buy. Left to itself, the recipe would shrink the model to the steps.
SETTINGS = ("model.width=192", "model.feed_forward=384", "training.batch_tokens=2048")


def write_corpus(path: Path, pairs: int) -> None:
    """Two invented languages with Zipf's word frequencies, translated word for word."""
    rng = np.random.default_rng(0)
    syllables = [first + second for first in "bdfgklmnprst" for second in "aeiouä"]
    source, target = (
        np.array(["".join(rng.choice(syllables, 1 + len(str(n)) // 2)) for n in range(WORDS)], "O")
        for _ in range(2)
    )
    with path.open("w", encoding="utf-8") as lines:
        for length in 2 + rng.poisson(MEAN_LENGTH - 2, pairs):
            words = (WORDS ** rng.random(length)).astype(int)
            print(f"{' '.join(source[words])}.\t{' '.join(target[words])}.", file=lines)


def measure(pairs: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        corpus, model = Path(folder, "pairs.tsv"), Path(folder, "model")
        write_corpus(corpus, pairs)
        command = [sys.executable, "-m", "nmtlib", "train", str(corpus), "-o", str(model)]
        command += [f"--set={setting}" for setting in (*SETTINGS, f"training.steps={STEPS}")]
        started = time.monotonic()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        if status:
            raise RuntimeError(f"training on {pairs:,} pairs failed")
        return {
            "pairs": pairs,
            "file_megabytes": round(corpus.stat().st_size / 1e6),
            "seconds": round(time.monotonic() - started),
            "peak_gigabytes": round(usage.ru_maxrss * 1024 / 1e9, 2),
        }


if __name__ == "__main__":
    runs = [measure(int(pairs)) for pairs in sys.argv[1:] or (200_000, 2_000_000)]
    record = json.dumps({"processor": hardware.processor(), "runs": runs}, indent=1)
    (RECORDS / "scale.json").write_text(record + "\n")
    print(record)
