"""The command that checks a corpus."""

from pathlib import Path
from typing import Annotated

from typer import Option

import nmtlib
from nmtlib.cli import options
from nmtlib.errors import NmtError


def inspect(
    corpus: options.CorpusName,
    target_file: options.TargetFile = None,
    html: Annotated[Path | None, Option(help="Write a report with plots here.")] = None,
    cleaned: Annotated[Path | None, Option(help="Write the pairs without faults here.")] = None,
    columns: options.Columns = None,
    reverse: options.Reverse = False,
    sheet: options.Sheet = None,
    dev_files: options.DevFiles = None,
    test_files: options.TestFiles = None,
    encoding: options.Encoding = "utf-8",
    as_json: options.AsJson = False,
) -> None:
    """Count what a corpus holds, and find the rows that would spoil a model."""
    from nmtlib.corpus.audit import audit
    from nmtlib.corpus.faults import MEANINGS, Faults
    from nmtlib.files import write_atomically

    inputs = [Path(corpus), target_file, *(dev_files or []), *(test_files or [])]
    for output in filter(None, (html, cleaned)):
        options.check_output(output)
        if output.resolve() in {path.resolve() for path in inputs if path}:
            raise NmtError(f"{output} is being read; name another file to write")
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
    findings, faults = audit(loaded), Faults(loaded)
    if cleaned:
        faults.write_cleaned(cleaned)
    if html:
        from nmtlib.plots.inspection import inspection_page

        write_atomically(html, inspection_page(faults))
    summary = faults.summary()
    if as_json:
        options.print_json(findings | summary)
        return
    del findings["copies"]  # they are among the faults
    for name, value in (findings | {"flagged": summary["flagged"]}).items():
        if isinstance(value, dict):
            value = ", ".join(f"{key} {part}" for key, part in value.items()) or "none"
        print(f"{name.replace('_', ' '):<34}{value}")
    for kind, found in summary["faults"].items():
        if found["count"]:
            print(f"\n{kind} ({MEANINGS[kind]}): {found['count']:,}")
        for example in found["examples"][:3]:
            print("  line {line:,}: {source!r:.60} / {target!r:.60}".format(**example))
    for slip in summary["misaligned_ranges"][:20]:
        print(
            "Lines {first_line:,} to {last_line:,}: the targets are {shift:+} rows off.".format(
                **slip
            )
        )
