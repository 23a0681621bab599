"""Commands that train."""

import time
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import nmtlib
from nmtlib.cli import options
from nmtlib.errors import NmtError

_STARTED = time.monotonic()


def train(
    corpus: options.CorpusName,
    output: Annotated[Path, Option("-o", "--output", help="The model folder to write.")],
    target_file: options.TargetFile = None,
    preset: Annotated[
        str | None, Option(help="A named model.  [default: a Transformer that fits the budget]")
    ] = None,
    repeat: Annotated[Path | None, Option(help="Train as this finished run did, by steps.")] = None,
    protocol: Annotated[str, Option(help="sound, or report to copy report A's method.")] = "sound",
    pairs: Annotated[int | None, Option(help="Train on a sample of this size.")] = None,
    epochs: Annotated[int | None, Option(help="A budget in passes over the corpus.")] = None,
    minutes: Annotated[
        float | None, Option(help="A budget in time.  [default: 10, without a preset]")
    ] = None,
    seed: Annotated[int | None, Option(help="Seeds the weights, dropout and order.")] = None,
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Such as model.cell=gru.")
    ] = None,
    monolingual: Annotated[
        Path | None, Option(help="Sentences in the target language, one a line, to back-translate.")
    ] = None,
    devices: Annotated[
        str | None,
        Option(help="all, for every GPU; or N/COUNT@HOST:PORT on each of several hosts."),
    ] = None,
    columns: options.Columns = None,
    reverse: options.Reverse = False,
    sheet: options.Sheet = None,
    dev_files: options.DevFiles = None,
    test_files: options.TestFiles = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Train a model. The same command again resumes it."""
    from nmtlib.files import read_lines
    from nmtlib.training import processes
    from nmtlib.training.run import config_by_steps
    from nmtlib.training.run_folder import check_usable

    if epochs is not None and minutes is not None:
        raise NmtError("give --epochs or --minutes, not both")
    settings = dict(map(options.parse_assignment, assignments or []))
    given = {"pairs": pairs, "epochs": epochs, "minutes": minutes, "seed": seed}
    if repeat and (preset or protocol != "sound" or set(given.values()) != {None}):
        raise NmtError("--repeat takes every setting from its run; change one with --set")
    if devices and devices != "all" and monolingual:
        raise NmtError("--monolingual works on one host only")
    if devices:
        processes.join(devices)
    if repeat:
        config = config_by_steps(repeat).override(settings)
    else:  # even where it is then planned, so that a mistake shows before the corpus is read
        config = nmtlib.make_config(preset or "transformer", protocol, **given, settings=settings)
    loaded = nmtlib.load_corpus(
        corpus,
        target_file,
        encoding,
        columns=columns,
        reverse=reverse,
        sheet=sheet,
        dev=dev_files,
        test=test_files,
    )
    started = _STARTED
    if monolingual:
        check_usable(output)  # before the backward model is trained in vain
        texts, backward = read_lines(monolingual, encoding), Path(f"{output.absolute()}.backward")
        budget = {"epochs": epochs, "minutes": minutes, "seed": seed}
        loaded = nmtlib.back_translate(loaded, texts, backward, config.data, **budget)
        started = time.monotonic()  # each model has the whole budget
    if not (preset or repeat):
        config = nmtlib.plan(loaded, protocol, **given, settings=settings, folder=output)
    nmtlib.train(loaded, config, output, started=started, devices=devices)
    print(output)


def reproduce(
    names: Annotated[list[str] | None, Argument(help="Without names: list them.")] = None,
    seed: Annotated[list[int] | None, Option(help="Only these seeds.")] = None,
    output: Annotated[Path, Option("-o", "--output", help="For the records.")] = Path("results"),
) -> None:
    """Run rows of the experiment table, and write their records."""
    from nmtlib import experiments

    if not names:
        print(experiments.listing().to_string())
    for path in experiments.reproduce(names or [], output, seed):
        print(path)


def gpu_check() -> None:
    """Confirm that training runs on the GPU, and agrees with the CPU."""
    from nmtlib.gpu_check import check_gpu

    if not check_gpu():
        raise typer.Exit(1)
