"""Tokens and sentences a second: one shape of model, trained with Adam by each system.

    python benchmarks/speed.py [STEPS]

The systems then take turns at translating the German dev set, and each keeps its best round.
"""

import dataclasses
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import ctranslate2

import nmtlib
from nmtlib import backend, hardware
from nmtlib.numerics import length_limit
from nmtlib.translation.search import in_batches
from nmtlib.translation.translator import ENGINES, Translator
from peers import Eole, JoeyNMT, Peer, Recipe
from task import BEAM, RECORDS, Task

SHAPE, ROUNDS = Recipe(batch_tokens=2048), 3
# The first never translates, and the second takes three times as long for a step.
SHARE_OF_STEPS = {"Eole, pure bfloat16": 0.2, "JoeyNMT": 0.5}
Timed = tuple[float, float]  # seconds; subwords in a mean translation


def train_ours(task: Task, steps: int, folder: Path) -> int:
    sizes = ("width", "feed_forward", "encoder_layers", "decoder_layers")
    settings = {f"model.{size}": getattr(SHAPE, size) for size in sizes} | {
        "tokenizer.vocabulary_size": SHAPE.vocabulary_size,
        "data.max_tokens": 51,  # as the automatic recipe has it
        "training.optimizer": "adam",
        "training.clip_norm": 1.0,
        "training.learning_rate": SHAPE.learning_rate,
        "training.batch_tokens": SHAPE.batch_tokens,
        "training.steps": steps,
    }
    config = nmtlib.make_config("transformer", settings=settings)
    return nmtlib.train(task.name, config, folder).record["tokens_per_second"]


def flops_per_token(task: Task, translator: Translator) -> float:
    """In the products with weights, forward and backward, for a target token and its source."""
    tokenizer, width = translator.tokenizers.source, SHAPE.width
    source, target = (
        sum(len(ids) + 1 for ids in tokenizer.encode_all(side))
        for side in zip(*task.splits.train, strict=True)
    )
    layer = 4 * width**2 + 2 * width * SHAPE.feed_forward
    crossing = 2 * width**2 * SHAPE.decoder_layers  # on each side
    reading = SHAPE.encoder_layers * layer + crossing
    writing = SHAPE.decoder_layers * layer + crossing + width * SHAPE.vocabulary_size
    return 6 * (reading * source / target + writing)


def time_ours(translator: Translator, sources: list[str]) -> Timed:
    translator.translate(["Warm up."], BEAM)  # as the peers' figures leave out loading
    started = time.monotonic()
    texts = translator.translate(sources, BEAM)
    seconds = time.monotonic() - started
    return seconds, sum(map(len, translator.tokenizers.target.encode_all(texts))) / len(texts)


def time_peer(peer: Peer, batch_size: int) -> Timed:
    lines, seconds = peer.translate(BEAM, batch_size)
    return seconds, sum(len(line.split()) for line in lines) / len(lines)


def time_ctranslate2(model: Path, workers: int, batch_size: int) -> Timed:
    rows = [line.split() for line in (model.parent / "dev.src").read_text("utf-8").splitlines()]
    threads = {"inter_threads": workers, "intra_threads": hardware.cores() // workers}
    translator = ctranslate2.Translator(str(model), compute_type="int8", **threads)
    translator.translate_batch(rows[:1])
    started = time.monotonic()
    search = partial(translator.translate_batch, beam_size=BEAM, asynchronous=True)
    pending = [
        search(batch, max_decoding_length=length_limit(len(batch[-1])))
        for batch in in_batches(sorted(rows, key=len), batch_size)
    ]
    results = [waiting.result() for batch in pending for waiting in batch]
    return time.monotonic() - started, sum(len(r.hypotheses[0]) for r in results) / len(rows)


def start_up_seconds(model: Path) -> dict[str, float]:
    """The median of nine new processes each."""
    nmt = str(Path(sys.executable).with_name("nmt"))
    commands = {
        "import nmtlib": [sys.executable, "-c", "import nmtlib"],
        "nmt --help": [nmt, "--help"],
        'nmt translate "Hello."': [nmt, "translate", "-m", str(model), "Hello."],
    }
    run = partial(subprocess.run, check=True, capture_output=True)
    return {
        name: round(statistics.median(timeit.repeat(partial(run, command), number=1, repeat=9)), 2)
        for name, command in commands.items()
    }


def measure(steps: int, folder: Path) -> dict[str, object]:
    task = Task("tatoeba-deu")
    eole, joeynmt = Eole(folder / "eole", SHAPE), JoeyNMT(folder / "joeynmt", SHAPE)
    peers = {"Eole": eole, "JoeyNMT": joeynmt}  # on a CPU, JoeyNMT has only float32
    if hardware.cpu_has_bfloat16():
        pure = dataclasses.replace(SHAPE, bfloat16="pure")
        peers["Eole, pure bfloat16"] = Eole(folder / "pure", pure)
    training = {}
    for name, peer in peers.items():
        task.write_for_peer(peer.folder, SHAPE.vocabulary_size)
        training[name] = round(peer.train(round(steps * SHARE_OF_STEPS.get(name, 1)))[1])
        if name == "Eole":  # next to the run that it is compared with
            ceiling = backend.matrix_speed()
            training["nmtlib"] = train_ours(task, steps, folder / "ours")
            ceiling = max(ceiling, backend.matrix_speed())

    ours = {engine: nmtlib.load(folder / "ours", engine) for engine in ENGINES}
    converted = eole.ctranslate2_folder()
    ways: dict[str, list[Callable[[], Timed]]] = {
        f"nmtlib, {engine}": [partial(time_ours, translator, list(task.dev))]
        for engine, translator in ours.items()
    }
    ways["Eole in CTranslate2, int8"] = [
        partial(time_ctranslate2, converted, *options)
        for options in itertools.product((1, hardware.cores()), (32, 128))
    ]
    ways["Eole"] = [partial(time_peer, eole, size) for size in (64, 256)]
    ways["JoeyNMT"] = [partial(time_peer, joeynmt, size) for size in (64, 256)]

    best: dict[str, Timed] = {}
    for _, name in itertools.product(range(ROUNDS), ways):
        results = [way() for way in ways[name]]
        ways[name] = [ways[name][results.index(min(results))]]  # go on with its best setting
        best[name] = min(*results, best.get(name, results[0]))
    achieved = training["nmtlib"] * flops_per_token(task, ours["int8"]) / 1e9
    return {
        "processor": hardware.processor(),
        "shape": dataclasses.asdict(SHAPE) | {"steps": steps},
        "tokens_per_second": training,
        "gflops": {"nmtlib": round(achieved), "ceiling": round(ceiling)},
        "sentences_per_second": {name: round(len(task.dev) / s) for name, (s, _) in best.items()},
        "subwords_per_translation": {name: round(n, 1) for name, (_, n) in best.items()},
        "start_up_seconds": start_up_seconds(folder / "ours"),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record = measure(int(sys.argv[1]) if sys.argv[1:] else 1000, Path(scratch))
    (RECORDS / "speed.json").write_text(json.dumps(record, indent=1) + "\n")
    print(json.dumps(record, indent=1))
