"""What each row gains over the row that it changes."""

from collections.abc import Callable, Iterable

import pandas as pd

from nmtlib import records
from nmtlib.experiments.table import recorded, row


def changes(
    names: Iterable[str], records_of: Callable[[str], list[records.Record]] = recorded
) -> pd.DataFrame:
    """Each row's sacreBLEU minus that of its `against`: on dev, and on test with a 95% interval.

    Both are first seeds. A row that is against nothing has its other seeds set against its first,
    which shows what no change at all can do.
    """
    rows = {}
    for name in names:
        runs, against = records_of(name), row(name).against
        before = records_of(against)[0] if against else runs[0]
        for run in runs[:1] if against else runs[1:]:
            test = records.compare(run, before)
            rows[name if against else f"{name} (seed {run['config']['training']['seed']})"] = {
                "against": against or name,
                "weights": run["weights"],
                "sacreBLEU": run["scores"]["bleu"],
                "gain on dev": run["dev_scores"]["bleu"] - before["dev_scores"]["bleu"],
                "gain on test": test.difference,
                "from": test.interval[0],
                "to": test.interval[1],
            }
    return pd.DataFrame.from_dict(rows, orient="index")
