"""The `nmt` command. Each subcommand imports what it needs, so that `--help` is instant."""

import gc
import io
import os
import sys

import typer

from nmtlib.cli import inspecting, scoring, teaching, training, translating
from nmtlib.errors import DivergedError, NmtError

app = typer.Typer(
    help="Train, run and score neural translation models.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


for command in (
    translating.translate,
    translating.attention,
    training.train,
    scoring.evaluate,
    scoring.score,
    scoring.compare,
    inspecting.inspect,
    translating.export,
    training.reproduce,
    teaching.notebooks,
    teaching.rerun,
    training.gpu_check,
):
    app.command()(command)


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
