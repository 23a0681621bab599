"""Fill each `<!-- table: NAME -->` block of the docs, from the records and the config's schema."""

import json
import re
import typing
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from nmtlib import config, experiments, records
from nmtlib.experiments.published import PUBLISHED

ROOT = Path(__file__).resolve().parent.parent
BENCHMARKS = ROOT / "benchmarks" / "records"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_BLOCK = re.compile(r"(<!-- table: (\w+)([^>]*) -->\n).*?(<!-- end -->)", re.DOTALL)


def scores(*names: str) -> pd.DataFrame:
    table = records.table(experiments.recorded(*names))
    table = table[["weights", "BLEU-4", "F1", "sacreBLEU", "chrF"]].rename_axis("run")
    return table.round({"BLEU-4": 4, "F1": 3, "sacreBLEU": 1, "chrF": 1}).reset_index()


def published(*names: str) -> pd.DataFrame:
    return experiments.beside_published(*names).round(4).rename_axis(["run", ""]).reset_index()


def report(*names: str) -> pd.DataFrame:
    table = experiments.report_rows(*names)
    digits = {"padded loss": 3, "dev loss": 3, "BLEU-4": 4, "sacreBLEU": 1}
    columns = {
        f"{side}: {key}": table[side, key].map(f"{{:.{digits[key]}f}}".format, "ignore").fillna("")
        for side, key in table.columns
    }
    titles = {"row": [f"{PUBLISHED[name].title} (`{name}`)" for name in names]}
    return pd.DataFrame(titles | columns)


def claims() -> pd.DataFrame:
    return experiments.report_claims().reset_index(names=["claim", "protocol"])


def gains(reference: str, *names: str) -> pd.DataFrame:
    table = records.gains(experiments.recorded(reference), experiments.recorded(*names))
    return table.rename_axis(["run", "seed"]).reset_index()


def changes() -> pd.DataFrame:
    names = [name for name, row in experiments.EXPERIMENTS.items() if row.against]
    return experiments.changes(["small", *names]).round(1).reset_index(names="run")


def alignment(name: str) -> pd.DataFrame:
    return pd.DataFrame([run["alignment"] for run in experiments.recorded(name)]).round(3)


def heads() -> pd.DataFrame:
    return (
        pd.read_json(BENCHMARKS / "alignment.json", orient="index").round(3).reset_index(names="")
    )


def final_model() -> pd.DataFrame:
    runs = pd.read_json(BENCHMARKS / "final_model.json")
    means = runs.groupby("side", sort=False)[["pairs_per_second", "peak_mb"]].mean()
    means["nmtlib's lead"] = means.pairs_per_second["nmtlib"] / means.pairs_per_second
    names = {"pairs_per_second": "pairs/s", "peak_mb": "peak MB"}
    return means.round(1).astype({"peak_mb": int}).rename(columns=names).reset_index()


def settings(section: str, kind: str) -> pd.DataFrame:
    rows = []
    for name, field in getattr(config, kind).model_fields.items():
        meaning = " ".join(field.description.split())
        if typing.get_origin(field.annotation) is typing.Literal:
            meaning += (
                f" ({', '.join(f'`{value}`' for value in typing.get_args(field.annotation))})"
            )
        rows.append((f"`{section}.{name}`", f"`{json.dumps(field.default)}`", meaning))
    return pd.DataFrame(rows, columns=["key", "default", "meaning"])


def race(*corpora: str) -> pd.DataFrame:
    runs = pd.concat(
        pd.read_json(BENCHMARKS / f"{corpus}.jsonl", lines=True).assign(corpus=corpus)
        for corpus in corpora
    )
    runs = runs[runs.processor == runs.processor.iloc[-1]]  # minutes compare on one processor only
    table = runs[["corpus", "entry", "minutes", "steps", "tokens_per_second", "dev_bleu"]]
    names = {"tokens_per_second": "target tokens/s", "dev_bleu": "dev BLEU"}
    return table.assign(entry="`" + runs.entry + "`").round(1).rename(columns=names)


def eole_trials() -> pd.DataFrame:
    runs = pd.read_json(BENCHMARKS / "eole_trials.jsonl", lines=True, precise_float=True)
    varied = ["width", "steps", "batch_tokens", "learning_rate", "spread", "positions", "bfloat16"]
    table = pd.DataFrame(list(runs.recipe))[varied].replace("SinusoidalInterleaved", "Sinusoidal")
    return table.assign(**{"dev BLEU": runs.dev_bleu.round(1)})


def speed(*measures: str) -> pd.DataFrame:
    record = json.loads((BENCHMARKS / "speed.json").read_text())
    table = pd.DataFrame({name.replace("_", " "): record[name] for name in measures})
    return table.rename_axis("").reset_index()


def scale() -> pd.DataFrame:
    runs = json.loads((BENCHMARKS / "scale.json").read_text())["runs"]
    return pd.DataFrame(runs).rename(columns=lambda name: name.replace("_", " "))


def planted_faults() -> pd.DataFrame:
    table = pd.read_json(BENCHMARKS / "planted_faults.json", precise_float=True)
    return table.reset_index(names="% flagged")


TABLES: dict[str, Callable[..., pd.DataFrame]] = {
    table.__name__: table
    for table in (
        scores,
        published,
        report,
        claims,
        gains,
        changes,
        alignment,
        heads,
        final_model,
        settings,
        race,
        eole_trials,
        speed,
        scale,
        planted_faults,
    )
}


def refreshed(page: Path) -> str:
    def fill(block: re.Match[str]) -> str:
        table = TABLES[block[2]](*block[3].split())
        rows = [table.columns, ["---"] * len(table.columns), *table.itertuples(index=False)]
        return block[1] + "".join(f"| {' | '.join(map(str, row))} |\n" for row in rows) + block[4]

    return _BLOCK.sub(fill, page.read_text("utf-8"))


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(refreshed(page), "utf-8")
