"""Dev BLEU against wall-clock minutes: nmtlib beside Eole and JoeyNMT, on this machine.

    python benchmarks/race.py eole:20 joeynmt:20 nmtlib:5 nmtlib:8 [--corpus multi30k]
    python benchmarks/race.py eole:5:width=128,learning_rate=0.004    # another recipe

Each entry is one run from nothing, with a schedule that ends with its budget. The runs take
turns, and each adds a line to the corpus's record, from which the plot is drawn again.
"""

import argparse
import dataclasses
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import nmtlib
from nmtlib import hardware
from nmtlib.plots.style import finish, new_figure
from nmtlib.translation.folder import ModelFolder
from peers import LOG_STEPS, PEERS, Peer, Recipe
from task import BEAM, CORPORA, RECORDS, Task

CALIBRATION_STEPS = 100


def run_ours(task: Task, minutes: float, folder: Path, changes: list[str]) -> dict[str, Any]:
    command = [sys.executable, "-m", "nmtlib", "train", *task.arguments, "-o", str(folder)]
    command += ["--minutes", str(minutes), *(f"--set={change}" for change in changes)]
    started = time.monotonic()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    seconds = time.monotonic() - started
    bleu = {
        engine: round(task.dev_bleu(nmtlib.load(folder, engine).translate(task.dev, BEAM)), 2)
        for engine in ("int8", "float32")
    }
    record = ModelFolder(folder).record()
    return {
        "minutes": seconds / 60,
        "dev_bleu": bleu["int8"],
        "dev_bleu_in_float32": bleu["float32"],
        "tokens_per_second": record["tokens_per_second"],
        "steps": record["steps"],
        "recipe": record["config"],
    }


def run_peer(
    name: str, task: Task, minutes: float, folder: Path, changes: list[str]
) -> dict[str, Any]:
    values = dict(change.split("=") for change in changes)
    recipe = Recipe(**{key: type(getattr(Recipe, key))(text) for key, text in values.items()})
    tokenizer = task.write_for_peer(folder, recipe.vocabulary_size)
    peer = PEERS[name](folder, recipe)
    steps = recipe.steps or steps_in(minutes, peer)
    started = time.monotonic()
    _, tokens_per_second = peer.train(steps)
    seconds = time.monotonic() - started

    lines, _ = peer.translate(BEAM)
    ids = {piece: number for number, piece in enumerate(tokenizer.vocabulary)}
    hypotheses = [tokenizer.decode([ids.get(piece, 0) for piece in line.split()]) for line in lines]
    return {
        "minutes": seconds / 60,
        "dev_bleu": task.dev_bleu(hypotheses),
        "tokens_per_second": round(tokens_per_second),
        "steps": steps,
        "recipe": dataclasses.asdict(recipe),
    }


def steps_in(minutes: float, peer: Peer) -> int:
    """A peer takes its budget in steps. A short run, which it is not charged for, says how many."""
    started = time.monotonic()
    pace, _ = peer.train(CALIBRATION_STEPS)
    start_up = time.monotonic() - started - CALIBRATION_STEPS * pace
    return max(CALIBRATION_STEPS, LOG_STEPS * round((60 * minutes - start_up) / pace / LOG_STEPS))


def plot(record: Path) -> None:
    """A dot for each run on this processor, and a line through each system's best."""
    runs = [json.loads(line) for line in record.read_text().splitlines()]
    runs = [run for run in runs if run["processor"] == hardware.processor()]
    figure, axes = new_figure()
    for system in ("nmtlib", *PEERS):
        points = sorted(
            (run["minutes"], run["dev_bleu"]) for run in runs if run["system"] == system
        )
        best = [point for n, point in enumerate(points) if all(point[1] > p[1] for p in points[:n])]
        if points:
            (line,) = axes.plot(*zip(*best, strict=True), label=system)
            axes.plot(*zip(*points, strict=True), "o", color=line.get_color())
    axes.set(xlabel="minutes, start-up included", ylabel="dev sacreBLEU")
    axes.set_xlim(0, 1.1 * max(run["minutes"] for run in runs))
    axes.set_ylim(0, 1.1 * max(run["dev_bleu"] for run in runs) + 1)
    axes.legend()
    title = f"BLEU against training time on {record.stem}"
    finish(figure, title, hardware.processor()).savefig(record.with_suffix(".png"))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("entries", nargs="+", metavar="SYSTEM:MINUTES[:KEY=VALUE,...]")
    parser.add_argument("--corpus", choices=CORPORA, default="tatoeba-deu")
    parser.add_argument("--records", type=Path, default=RECORDS)
    options = parser.parse_args()
    task, record = Task(options.corpus), options.records / f"{options.corpus}.jsonl"
    options.records.mkdir(exist_ok=True)
    for entry in options.entries:
        system, minutes, *rest = entry.split(":")
        with tempfile.TemporaryDirectory() as folder:
            arguments = (task, float(minutes), Path(folder), rest[0].split(",") if rest else [])
            result = run_ours(*arguments) if system == "nmtlib" else run_peer(system, *arguments)
        result = {k: round(v, 3) if isinstance(v, float) else v for k, v in result.items()}
        print(f"{entry}: dev BLEU {result['dev_bleu']:.1f} in {result['minutes']:.1f} minutes")
        with record.open("a") as lines:
            run = {"system": system, "entry": entry, "processor": hardware.processor(), **result}
            print(json.dumps(run), file=lines)
        plot(record)


if __name__ == "__main__":
    main()
