"""Records of reference runs: a training record, its test scores, and BLEU's sentence counts.

The counts allow a paired test against a recorded run, without keeping any corpus text.
"""

import base64
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nmtlib import paths
from nmtlib.errors import NmtError
from nmtlib.evaluation import Evaluation
from nmtlib.metrics import bleu_of
from nmtlib.significance import Comparison, paired_seed_test, paired_test, seed_test

Record = dict[str, Any]
SCORES = ["corpus", "protocol", "BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4", "F1", "sacreBLEU", "chrF"]
_DEV_SCORES = ("bleu", "chrf", "bleu_1", "bleu_2", "bleu_3", "bleu_4")


def make_record(
    name: str, training_record: Record, evaluation: Evaluation, dev: Evaluation | None = None
) -> Record:
    counts = zlib.compress(evaluation.statistics.T.astype("<u2").tobytes(), 9)
    return {
        "name": name,
        **training_record,
        "scores": evaluation.scores,
        **({"dev_scores": {key: dev.scores[key] for key in _DEV_SCORES}} if dev else {}),
        "bleu_statistics": base64.b64encode(counts).decode(),
    }


def load_records(name: str, folder: Path | None = None) -> list[Record]:
    """The recorded runs of an experiment, one for each seed."""
    files = sorted((folder or paths.bundled("results")).glob(f"{name}.seed*.json"))
    return [json.loads(file.read_bytes()) for file in files]


def sentence_counts(record: Record) -> np.ndarray:
    counts = np.frombuffer(zlib.decompress(base64.b64decode(record["bleu_statistics"])), "<u2")
    return counts.reshape(-1, record["scores"]["sentences"]).T.astype(np.int64)


def compare(first: Record, second: Record) -> Comparison:
    """The paired bootstrap test of `first`'s sacreBLEU minus `second`'s."""
    _check_paired([first, second])
    return paired_test(sentence_counts(first), sentence_counts(second), bleu_of)


def compare_seeds(first: list[Record], second: list[Record]) -> dict[str, Comparison]:
    """The mean of `first` minus that of `second`, with intervals that count the seeds' luck."""
    _check_paired(first + second)
    losses = [[summarize(run)["dev loss"] for run in runs] for runs in (first, second)]
    one, other = ([sentence_counts(run) for run in runs] for runs in (first, second))
    return {"dev loss": seed_test(*losses), "sacreBLEU": paired_seed_test(one, other, bleu_of)}


def _check_paired(runs: list[Record]) -> None:
    if len({run["scores"]["test_set"] for run in runs}) > 1:
        raise NmtError("these runs were scored on different test sets, so they cannot be paired")


def gains(references: list[Record], others: list[Record]) -> pd.DataFrame:
    """Each of `others` against the reference run with the same seed."""
    by_seed = {record["config"]["training"]["seed"]: record for record in references}
    rows = {}
    for record in others:
        if reference := by_seed.get(seed := record["config"]["training"]["seed"]):
            rows[record["name"], f"seed {seed}"] = {
                "sacreBLEU": round(record["scores"]["bleu"], 1),
                f"against {reference['name']}": str(compare(record, reference)),
            }
    return pd.DataFrame.from_dict(rows, orient="index")


def leak_effect(leaky: Record, purged: Record) -> pd.DataFrame:
    """Test sacreBLEU with and without a leak: on the sentences that leak, the others, and all."""
    _check_paired([leaky, purged])
    seen = np.array(list(leaky["leaked"])) == "1"
    counts, rows = [sentence_counts(run) for run in (leaky, purged)], {}
    for name, chosen in {"source seen": seen, "source new": ~seen, "all": seen | ~seen}.items():
        if chosen.any():
            first, second = (each[chosen] for each in counts)
            rows[name] = {
                "sentences": int(chosen.sum()),
                "with the leak": round(bleu_of(first.sum(axis=0)), 1),
                "purged": round(bleu_of(second.sum(axis=0)), 1),
                "the leak adds": str(paired_test(first, second, bleu_of)),
            }
    return pd.DataFrame.from_dict(rows, orient="index")


def gain_per_doubling(runs: list[Record]) -> float:
    """The slope of test sacreBLEU against the logarithm, to base 2, of the training pairs."""
    doublings = np.log2([run["corpus"]["train"] for run in runs])
    if not np.ptp(doublings):  # a small corpus gives every run all that it has
        return np.nan
    return float(np.polyfit(doublings, [run["scores"]["bleu"] for run in runs], 1)[0])


def summarize(record: Record) -> dict[str, Any]:
    """One flat row of a record's figures."""
    scores, best = record["scores"], record["history"][record["best_epoch"] - 1]
    real_share = 1 - record["corpus"]["padding_share"]
    return {
        "name": record["name"],
        "corpus": record["corpus"]["name"],
        "protocol": record["protocol"],
        "seed": record["config"]["training"]["seed"],
        "pairs": record["corpus"]["train"],
        "weights": record["weights"],
        "epochs": len(record["history"]),
        "best epoch": record["best_epoch"],
        "training loss": best["loss"],
        "dev loss": best["dev_loss"],
        "dev accuracy": best["dev_accuracy"],
        # What report A would print: every padding position counts, as free and as right.
        "padded loss": best["dev_loss"] * real_share,
        "padded accuracy": best.get(
            "dev_padded_accuracy", 1 - (1 - best["dev_accuracy"]) * real_share
        ),
        "dev sacreBLEU": record.get("dev_scores", {}).get("bleu", np.nan),
        **{f"BLEU-{order}": scores[f"bleu_{order}"] for order in range(1, 5)},
        "F1": scores["f1"],
        "sacreBLEU": scores["bleu"],
        "chrF": scores["chrf"],
    }


def table(records: list[Record]) -> pd.DataFrame:
    """A row for each experiment: the mean over its seeds. Different corpora are never pooled."""
    rows = pd.DataFrame(map(summarize, records))
    rows["fingerprint"] = [record["corpus"]["fingerprint"] for record in records]
    groups = rows.groupby(["name", "corpus", "protocol", "fingerprint"], sort=False)
    means = groups.mean().drop(columns="seed").assign(seeds=groups.size())
    means = means.astype({"pairs": int, "weights": int})
    return means.droplevel("fingerprint").reset_index(["corpus", "protocol"]).rename_axis(None)
