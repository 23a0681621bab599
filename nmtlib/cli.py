"""The `nmt` command. Each subcommand imports what it needs, so that `--help` is instant."""

import contextlib
import gc
import io
import json
import os
import sys
import time
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import nmtlib
from nmtlib.errors import DivergedError, NmtError

_STARTED = time.monotonic()

app = typer.Typer(
    help="Train, run and score neural translation models.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

CorpusName = Annotated[str, Argument(help="A file, or a name such as tatoeba-deu or starter.")]
TargetFile = Annotated[Path | None, Argument(help="The translations, if CORPUS is one language.")]
Model = Annotated[Path | None, Option("-m", "--model", help="A folder that `nmt train` wrote.")]
Beam = Annotated[int | None, Option(help="Beam width; 1 is greedy.  [default: the model's]")]
EngineName = Annotated[
    str | None, Option(help="int8, float32 or keras.  [default: int8 for a Transformer]")
]
Encoding = Annotated[str, Option(help="Of input files that have no byte-order mark.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


@app.command()
def translate(
    text: Annotated[list[str] | None, Argument(help="Without text or -i: standard input.")] = None,
    model: Model = None,
    input_file: Annotated[Path | None, Option("-i", "--input", help="One text a line.")] = None,
    output: Annotated[Path | None, Option("-o", "--output", help="Write here.")] = None,
    beam: Beam = None,
    n_best: Annotated[
        int | None, Option(help="Print this many for each line, as: LINE ||| TEXT ||| SCORE.")
    ] = None,
    engine: EngineName = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Translate text, line for line."""
    from nmtlib.files import read_lines, write_atomically

    def translated(lines: list[str]) -> str:
        if n_best is None:
            return "".join(f"{line}\n" for line in translator.translate(lines, beam))
        return "".join(
            f"{number} ||| {option.text} ||| {option.score:.4f}\n"
            for number, options in enumerate(translator.alternatives(lines, n_best, beam), 1)
            for option in options
        )

    if text and input_file:
        raise NmtError("give TEXT or -i FILE, not both")
    _check_output(output)
    translator = nmtlib.load(model, engine)
    if not (text or input_file or output) and sys.stdin.isatty():
        for typed in sys.stdin:
            print(translated([typed]), end="", flush=True)
        return
    result = translated(text or read_lines(input_file, encoding))
    if output:
        write_atomically(output, result)
    else:
        sys.stdout.write(result)


@app.command()
def attention(
    text: Annotated[str, Argument(help="One sentence.")],
    output: Annotated[Path, Option("-o", "--output", help="A .png, .svg, .pdf or .html file.")],
    model: Model = None,
    translation: Annotated[str | None, Option(help="Yours, in place of the model's.")] = None,
    subwords: Annotated[bool, Option("--subwords", help="Leave words in pieces.")] = False,
    layer: Annotated[int | None, Option(help="From 1.  [default: the last]")] = None,
    head: Annotated[int | None, Option(help="From 1.  [default: the mean of all]")] = None,
) -> None:
    """Translate a sentence, and draw where the model looked."""
    from nmtlib.plots import save_heatmap

    _check_output(output)
    translator = nmtlib.load(model)
    alignment = translator.attend(text, translation, not subwords, layer, head)
    save_heatmap(alignment, output, translator.description.corpus)
    print(alignment.translation)


@app.command()
def train(
    corpus: CorpusName,
    output: Annotated[Path, Option("-o", "--output", help="The model folder to write.")],
    target_file: TargetFile = None,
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
    encoding: Encoding = "utf-8",
) -> None:
    """Train a model. The same command again resumes it."""
    from nmtlib.training.run import config_by_steps

    if epochs is not None and minutes is not None:
        raise NmtError("give --epochs or --minutes, not both")
    settings = dict(map(_parse_assignment, assignments or []))
    given = {"pairs": pairs, "epochs": epochs, "minutes": minutes, "seed": seed}
    if repeat and (preset or protocol != "sound" or set(given.values()) != {None}):
        raise NmtError("--repeat takes every setting from its run; change one with --set")
    if repeat:
        config = config_by_steps(repeat).override(settings)
    else:  # even where it is then planned, so that a mistake shows before the corpus is read
        config = nmtlib.make_config(preset or "transformer", protocol, **given, settings=settings)
    loaded = nmtlib.load_corpus(corpus, target_file, encoding)
    if not (preset or repeat):
        config = nmtlib.plan(loaded, protocol, **given, settings=settings, folder=output)
    nmtlib.train(loaded, config, output, started=_STARTED)
    print(output)


@app.command()
def evaluate(
    corpus: CorpusName,
    target_file: TargetFile = None,
    model: Model = None,
    dev: Annotated[bool, Option("--dev", help="Score the dev side, to choose settings.")] = False,
    beam: Beam = None,
    engine: EngineName = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Score a model on sentences that it did not train on."""
    from nmtlib import evaluation

    translator = nmtlib.load(model, engine)
    loaded = nmtlib.load_corpus(corpus, target_file, encoding)
    scores = evaluation.evaluate(translator, loaded, "dev" if dev else "test", beam).scores
    if not as_json:
        skipped = scores["skipped_as_trained_on"]
        rows = f"{scores['side']} side"
        if scores["side"] == "all":
            rows = f"all but {skipped:,} rows that the model trained on"
        print(f"{scores['corpus']}, {rows}; protocol {scores['protocol']}, beam {scores['beam']}")
    _print_scores(scores, as_json)


@app.command()
def score(
    hypotheses: Annotated[Path, Argument(help="Translations, one a line.")],
    reference: Annotated[list[Path], Argument(help="One or more files, aligned with them.")],
    tokenize: Annotated[str | None, Option(help="For BLEU.  [default: fits the script]")] = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Score a file of translations against references."""
    from nmtlib import metrics
    from nmtlib.files import read_aligned_lines

    outputs, *references = read_aligned_lines([hypotheses, *reference], encoding)
    _print_scores(metrics.score(outputs, list(zip(*references, strict=True)), tokenize), as_json)


@app.command()
def inspect(
    corpus: CorpusName,
    target_file: TargetFile = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Count what a corpus holds, and what cleaning would drop."""
    from nmtlib.corpus.audit import audit

    findings = audit(nmtlib.load_corpus(corpus, target_file, encoding))
    if as_json:
        print(json.dumps(findings, indent=1, ensure_ascii=False))
        return
    for name, value in findings.items():
        if isinstance(value, dict):
            value = ", ".join(f"{key} {part}" for key, part in value.items()) or "none"
        print(f"{name.replace('_', ' '):<34}{value}")


@app.command()
def export(
    output: Annotated[Path, Option("-o", "--output", help="A new or empty folder.")],
    model: Model = None,
) -> None:
    """Write a Transformer as a plain CTranslate2 folder, which works without nmtlib."""
    from nmtlib.translation.export import export

    export(nmtlib.load(model), output)
    print(output)


@app.command()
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


@app.command()
def notebooks(folder: Annotated[Path, Argument(help="Where to put them.")]) -> None:
    """Copy the notebooks out of the package."""
    import shutil

    from nmtlib.paths import bundled

    originals = sorted(bundled("notebooks").glob("*.ipynb"))
    if taken := [file.name for file in originals if (folder / file.name).exists()]:
        raise NmtError(f"{folder} already holds {taken[0]}; name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for original in originals:
        print(shutil.copyfile(original, folder / original.name))


@app.command()
def gpu_check() -> None:
    """Confirm that training runs on the GPU, and agrees with the CPU."""
    from nmtlib.gpu_check import check_gpu

    if not check_gpu():
        raise typer.Exit(1)


def _check_output(file: Path | None) -> None:
    if file and (file.is_dir() or not file.resolve().parent.is_dir()):
        raise NmtError(f"cannot write {file}: name a file in a folder that exists")


def _parse_assignment(assignment: str) -> tuple[str, Any]:
    key, equals, value = assignment.partition("=")
    if not equals:
        raise NmtError(f"--set takes KEY=VALUE, not {assignment!r}")
    with contextlib.suppress(ValueError):
        return key.strip(), json.loads(value)
    return key.strip(), value.strip()


def _print_scores(scores: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(scores, indent=1, ensure_ascii=False))
        return
    for label, key in (("BLEU", "bleu"), ("chrF", "chrf")):
        low, high = scores[f"{key}_interval"]
        signature = scores[f"{key}_signature"]
        print(f"{label} {scores[key]:.2f}  (95%: {low:.1f} to {high:.1f})  {signature}")
    print("BLEU-1 to 4 " + " / ".join(f"{scores[f'bleu_{order}']:.4f}" for order in range(1, 5)))
    print(f"token F1 {scores['f1']:.4f}, on {scores['sentences']:,} sentences")


def run(arguments: list[str]) -> int:
    """Run a command and return its exit status. A user's mistake is one line, and status 2."""
    try:
        return app(arguments or ["--help"], prog_name="nmt", standalone_mode=False) or 0
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (NmtError, OSError, typer.TyperException) as error:
        message = error.format_message() if hasattr(error, "format_message") else str(error)
        print(f"nmt: {' '.join(message.splitlines())}", file=sys.stderr)
        return 1 if isinstance(error, DivergedError) else 2


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Windows would pick a code page for a pipe
    status = run(sys.argv[1:])
    gc.freeze()  # else Python searches all of TensorFlow for garbage on its way out
    sys.exit(status)
