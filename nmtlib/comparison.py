"""Several systems on the same sentences: is a difference real, and where does it lie?"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sacrebleu.metrics import CHRF

from nmtlib import metrics
from nmtlib.corpus.cleaning import normalize
from nmtlib.corpus.pairs import Corpus
from nmtlib.corpus.splits import group_references, short_hash, source_key, split_corpus
from nmtlib.errors import NmtError
from nmtlib.evaluation import bleu_by_length
from nmtlib.significance import paired_test
from nmtlib.translation.translator import Translator

System = Translator | Sequence[str]  # a model, or a translation of each row of the corpus


def compare(systems: Mapping[str, System], corpus: Corpus, examples: int = 5) -> dict[str, Any]:
    """Score each system, and test each against the first, on sentences that no model trained on."""
    if len(systems) < 2:
        raise NmtError("name at least two different systems to compare")
    if corpus.test:
        corpus = Corpus(f"the test side of {corpus.name}", corpus.test, corpus.synthetic)
    for name, system in systems.items():
        if not isinstance(system, Translator) and len(system) != len(corpus.pairs):
            raise NmtError(
                f"{name} has {len(system):,} lines but {corpus.name} has {len(corpus.pairs):,} "
                "pairs: an output file needs a line for each"
            )
    rows = _unseen_rows([s for s in systems.values() if isinstance(s, Translator)], corpus)
    grouped = group_references([corpus.pairs[row] for row in rows])
    sources, references = list(grouped), list(grouped.values())
    first_rows = {corpus.pairs[row].source: row for row in reversed(rows)}
    outputs = {
        name: system.translate(sources)
        if isinstance(system, Translator)
        else [normalize(system[first_rows[source]]) for source in sources]
        for name, system in systems.items()
    }

    bleu = {name: metrics.bleu_statistics(texts, references) for name, texts in outputs.items()}
    chrf = {name: metrics.sentence_statistics(CHRF(), outputs[name], references) for name in bleu}
    measures = {"bleu": (bleu, metrics.bleu_of), "chrf": (chrf, metrics.chrf_of)}
    first, results = next(iter(systems)), {}
    for name in systems:
        result: dict[str, Any] = {"by_length": bleu_by_length(sources, bleu[name])}
        for key, (counts, scorer) in measures.items():
            result[key] = scorer(counts[name].sum(axis=0))
            if name != first:
                result[f"{key}_gain"] = paired_test(counts[name], counts[first], scorer)._asdict()
        results[name] = result

    each = np.array([[metrics.chrf_of(row) for row in counts] for counts in chrf.values()])
    gaps = np.ptp(each, axis=0)  # (sentences,)
    return {
        "corpus": corpus.label,
        "sentences": len(sources),
        "rows_left_out": len(corpus.pairs) - len(rows),
        "systems": results,
        "most_different": [
            {
                "source": sources[n],
                "reference": references[n][0],
                "outputs": {name: texts[n] for name, texts in outputs.items()},
            }
            for n in np.argsort(-gaps, kind="stable")[:examples]
            if gaps[n]
        ],
    }


def _unseen_rows(models: list[Translator], corpus: Corpus) -> list[int]:
    """On a model's own corpus, only its test side: it was chosen by its dev side."""
    rows = [row for row, pair in enumerate(corpus.pairs) if all(pair)]
    for model in models:
        trained_on = model.folder.training_sources()
        rows = [row for row in rows if short_hash(corpus.pairs[row].source) not in trained_on]
        if model.description.corpus_fingerprint == corpus.fingerprint:
            test = {
                source_key(pair.source) for pair in split_corpus(corpus, model.config.data).test
            }
            rows = [row for row in rows if source_key(corpus.pairs[row].source) in test]
    if not rows:
        raise NmtError(f"{corpus.name} has no pair that every model has yet to see")
    return rows
