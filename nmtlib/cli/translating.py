"""Commands that use a model."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import nmtlib
from nmtlib.cli import options
from nmtlib.errors import NmtError


def translate(
    text: Annotated[list[str] | None, Argument(help="Without text or -i: standard input.")] = None,
    model: options.Model = None,
    input_file: Annotated[
        Path | None, Option("-i", "--input", help="One text a line, or .srt or .vtt.")
    ] = None,
    output: Annotated[Path | None, Option("-o", "--output", help="Write here.")] = None,
    beam: options.Beam = None,
    n_best: Annotated[
        int | None, Option(help="Print this many for each line, as: LINE ||| TEXT ||| SCORE.")
    ] = None,
    engine: options.EngineName = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Translate text line for line, or subtitles cue for cue."""
    from tqdm import tqdm

    from nmtlib.files import content_suffix, iter_lines, replacing
    from nmtlib.translation import subtitle_files, subtitles

    def translated(lines: Iterable[str]) -> Iterator[str]:
        if n_best is None:
            return (f"{line}\n" for line in translator.stream(lines, beam))
        return (
            f"{number} ||| {option.text} ||| {option.score:.4f}\n"
            for number, best in enumerate(translator.stream_alternatives(lines, n_best, beam), 1)
            for option in best
        )

    if text and input_file:
        raise NmtError("give TEXT or -i FILE, not both")
    options.check_output(output)
    translator = nmtlib.load(model, engine)
    if not (text or input_file or output) and sys.stdin.isatty():
        for typed in sys.stdin:
            print(*translated([typed]), sep="", end="", flush=True)
        return
    lines = text or iter_lines(input_file, encoding)
    if input_file and content_suffix(input_file) in subtitle_files.SUFFIXES:
        if n_best is not None:
            raise NmtError("subtitles have no --n-best")
        file = subtitle_files.SubtitleFile(list(lines), str(input_file))
        suffix = output.suffix.lower() if output else None
        parts: Iterable[str] = [
            subtitles.translate_subtitles(file, lambda s: translator.translate(s, beam), suffix)
        ]
    else:
        parts = translated(lines)
    if not output:
        sys.stdout.writelines(parts)
        return
    with replacing(output) as stream:
        progress = tqdm(parts, unit=" lines", delay=2, leave=False, disable=None)
        stream.writelines(part.encode() for part in progress)


def attention(
    text: Annotated[str, Argument(help="One sentence.")],
    output: Annotated[Path, Option("-o", "--output", help="A .png, .svg, .pdf or .html file.")],
    model: options.Model = None,
    translation: Annotated[str | None, Option(help="Yours, in place of the model's.")] = None,
    subwords: Annotated[bool, Option("--subwords", help="Leave words in pieces.")] = False,
    layer: Annotated[int | None, Option(help="From 1.  [default: the last]")] = None,
    head: Annotated[int | None, Option(help="From 1.  [default: the mean of all]")] = None,
) -> None:
    """Translate a sentence, and draw where the model looked."""
    from nmtlib.plots import save_heatmap

    options.check_output(output)
    translator = nmtlib.load(model)
    alignment = translator.attend(text, translation, not subwords, layer, head)
    save_heatmap(alignment, output, translator.description.corpus)
    print(alignment.translation)


def export(
    output: Annotated[Path, Option("-o", "--output", help="A new or empty folder.")],
    model: options.Model = None,
) -> None:
    """Write a Transformer as a plain CTranslate2 folder, which works without nmtlib."""
    from nmtlib.translation.export import export

    export(nmtlib.load(model), output)
    print(output)
