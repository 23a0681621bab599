"""Commands that score translations."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import nmtlib
from nmtlib.cli import options
from nmtlib.errors import NmtError


def evaluate(
    corpus: options.CorpusName,
    target_file: options.TargetFile = None,
    model: options.Model = None,
    dev: Annotated[bool, Option("--dev", help="Score the dev side, to choose settings.")] = False,
    beam: options.Beam = None,
    engine: options.EngineName = None,
    columns: options.Columns = None,
    reverse: options.Reverse = False,
    sheet: options.Sheet = None,
    dev_files: options.DevFiles = None,
    test_files: options.TestFiles = None,
    encoding: options.Encoding = "utf-8",
    as_json: options.AsJson = False,
) -> None:
    """Score a model on sentences that it did not train on."""
    from nmtlib import evaluation

    translator = nmtlib.load(model, engine)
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
    scores = evaluation.evaluate(translator, loaded, "dev" if dev else "test", beam).scores
    if not as_json:
        skipped = scores["skipped_as_trained_on"]
        rows = f"{scores['side']} side"
        if scores["side"] == "all":
            rows = f"all but {skipped:,} rows that the model trained on"
        print(f"{scores['corpus']}, {rows}; protocol {scores['protocol']}, beam {scores['beam']}")
    _print_scores(scores, as_json)


def score(
    hypotheses: Annotated[Path, Argument(help="Translations, one a line.")],
    reference: Annotated[list[Path], Argument(help="One or more files, aligned with them.")],
    tokenize: Annotated[str | None, Option(help="For BLEU.  [default: fits the script]")] = None,
    encoding: options.Encoding = "utf-8",
    as_json: options.AsJson = False,
) -> None:
    """Score a file of translations against references."""
    from nmtlib import metrics
    from nmtlib.files import read_aligned_lines

    outputs, *references = read_aligned_lines([hypotheses, *reference], encoding)
    _print_scores(metrics.score(outputs, list(zip(*references, strict=True)), tokenize), as_json)


def compare(
    systems: Annotated[list[Path], Argument(help="Model folders, or files of translations.")],
    on: Annotated[list[str], Option(metavar="CORPUS", help="The pairs; twice for aligned files.")],
    columns: options.Columns = None,
    reverse: options.Reverse = False,
    sheet: options.Sheet = None,
    encoding: options.Encoding = "utf-8",
    as_json: options.AsJson = False,
) -> None:
    """Test whether systems really differ from the first, and show where."""
    from nmtlib import comparison
    from nmtlib.files import read_lines

    if len(on) > 2:
        raise NmtError("give --on once, or twice for two aligned files")
    corpus = nmtlib.load_corpus(
        *on, encoding=encoding, columns=columns, reverse=reverse, sheet=sheet
    )
    loaded: dict[str, comparison.System] = {
        str(path): nmtlib.load(path) if path.is_dir() else read_lines(path, encoding)
        for path in systems
    }
    result = comparison.compare(loaded, corpus)
    if as_json:
        options.print_json(result)
    else:
        _print_comparison(result)


def _print_comparison(result: dict[str, Any]) -> None:
    from nmtlib.significance import Comparison

    print(f"{result['corpus']}: {result['sentences']:,} sentences", end="")
    print(f"; {result['rows_left_out']:,} rows left out as seen by a model, or blank")
    for name, scores in result["systems"].items():
        print(f"\n{name}")
        for label, key in (("BLEU", "bleu"), ("chrF", "chrf")):
            gain = scores.get(f"{key}_gain")
            print(f"  {label} {scores[key]:5.1f}", *([f" {Comparison(**gain)}"] if gain else []))
        bands = (f"{words}: {band['bleu']:.1f}" for words, band in scores["by_length"].items())
        print("  BLEU by source words ", "   ".join(bands))
    for example in result["most_different"]:
        print(f"\n{example['source']}\n  reference: {example['reference']}")
        for name, text in example["outputs"].items():
            print(f"  {name}: {text}")


def _print_scores(scores: dict[str, Any], as_json: bool) -> None:
    if as_json:
        options.print_json(scores)
        return
    for label, key in (("BLEU", "bleu"), ("chrF", "chrf")):
        low, high = scores[f"{key}_interval"]
        signature = scores[f"{key}_signature"]
        print(f"{label} {scores[key]:.2f}  (95%: {low:.1f} to {high:.1f})  {signature}")
    print("BLEU-1 to 4 " + " / ".join(f"{scores[f'bleu_{order}']:.4f}" for order in range(1, 5)))
    print(f"token F1 {scores['f1']:.4f}, on {scores['sentences']:,} sentences")
