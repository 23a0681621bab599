"""Report A's figures and conclusions, and our records beside them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from nmtlib import records
from nmtlib.experiments.table import recorded

ORDERS = range(1, 5)


class Published(NamedTuple):
    title: str
    loss: float | None = None  # on dev, with padding counted
    bleu: tuple[float, float, float, float] | None = None  # BLEU-1 to 4
    side: str = "scores"  # the part of our record that `bleu` compares with


# Each is a row of the experiment table under `sound`, and with `report-` before it under `report`.
PUBLISHED = {
    "baseline": Published("Baseline", None, (0.4953, 0.3695, 0.2916, 0.1433)),
    "15k-unmasked": Published("Bahdanau attention", 0.94348, (0.5894, 0.4667, 0.3998, 0.2440)),
    "15k": Published("Padding masked", 0.89285, (0.6249, 0.5145, 0.4552, 0.3046)),
    "20k": Published("20,000 pairs", 0.84723),
    "25k": Published("25,000 pairs", 0.82068, (0.6196, 0.4945, 0.4304, 0.2860)),
    "30k": Published("30,000 pairs", 0.83362),
    "encoder-dropout": Published("Dropout after the encoder", 0.86515),
    "embedding-dropout": Published("Dropout after the embedding", 0.84467),
    "dropout": Published("And before the softmax", 0.80030, (0.6251, 0.5034, 0.4422, 0.2973)),
    "wide-decoder": Published("Decoder twice as wide", 0.84758),
    "early-stopping": Published("Early stopping", 0.80030),
    "unit-norm": Published("Unit norm, encoder input", 0.82301),
    "unit-norm-both": Published("Unit norm, both inputs", 0.9813),
    "max-norm-input": Published("Max norm, encoder input", 0.80447),
    "max-norm": Published("And recurrent weights", 0.79374, (0.6297, 0.5091, 0.4467, 0.3035)),
    "lstm-dropout": Published("Dropout in the LSTM", 0.80123, (0.6289, 0.5087, 0.4467, 0.3025)),
    "full-size-50k": Published(
        "50,000 pairs (BLEU on dev)", 0.42088, (0.6778, 0.5673, 0.5162, 0.3978), "dev_scores"
    ),
    "final": Published("Final model", None, (0.6630, 0.5516, 0.4999, 0.3797)),
}
_OTHER_ATTEMPTS = {
    "report-plain-attention": "15k",
    "report-attention": "15k",
    "report-plain-final": "final",
    "report-best": "full-size-50k",
}

# What the report concludes from one run of each: a change, and the row that it changes.
CLAIMS = {
    "dropout helps": ("dropout", "25k"),
    "max norm helps": ("max-norm", "dropout"),
    "LSTM dropout hurts": ("lstm-dropout", "max-norm"),
}


def _published(name: str) -> Published:
    return PUBLISHED[_OTHER_ATTEMPTS.get(name, name.removeprefix("report-"))]


def _recorded_bleu(name: str) -> list[float]:
    """BLEU-1 to 4 on the side that the report scored; the mean over seeds."""
    sides = [run[_published(name).side] for run in recorded(name)]
    return [float(np.mean([side[f"bleu_{order}"] for side in sides])) for order in ORDERS]


def beside_published(*names: str) -> pd.DataFrame:
    """BLEU-1 to 4 as the report published them, each above our recorded run of that row."""
    rows: dict[tuple[str, str], object] = {}
    for name in names:
        rows[name, "published"] = _published(name).bleu
        rows[name, "recorded"] = _recorded_bleu(name)
    return pd.DataFrame(rows, index=[f"BLEU-{order}" for order in ORDERS]).T


def report_rows(*names: str, sound: bool = True) -> pd.DataFrame:
    """Rows of the report: as published, and as recorded under its protocol and under `sound`."""
    rows = {}
    for name in names:
        published, copied = PUBLISHED[name], records.table(recorded(f"report-{name}")).iloc[0]
        rows[name] = {
            ("published", "padded loss"): published.loss,
            ("published", "BLEU-4"): published.bleu and published.bleu[-1],
            ("report", "padded loss"): copied["padded loss"],
            ("report", "BLEU-4"): _recorded_bleu(f"report-{name}")[-1],
        }
        if sound:
            ours = records.table(recorded(name)).iloc[0]
            rows[name] |= {("sound", key): ours[key] for key in ("dev loss", "sacreBLEU")}
    return pd.DataFrame.from_dict(rows, orient="index", dtype=float)


def report_claims(records_of: Callable[[str], list[records.Record]] = recorded) -> pd.DataFrame:
    """Each conclusion, tested on several seeds under each protocol."""
    rows = {}
    for claim, (changed, before) in CLAIMS.items():
        for protocol, prefix in (("report", "report-"), ("sound", "")):
            found = records.compare_seeds(records_of(prefix + changed), records_of(prefix + before))
            loss, bleu = found["dev loss"], found["sacreBLEU"]
            rows[claim, protocol] = {
                "dev loss": loss.with_interval(3),
                "sacreBLEU": bleu.with_interval(1),
                "beyond noise": ", ".join(key for key in found if found[key].is_clear) or "neither",
            }
    return pd.DataFrame.from_dict(rows, orient="index")
