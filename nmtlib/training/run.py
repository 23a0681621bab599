"""One training run: start it, resume it, or reuse it if it has finished."""

import time
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from nmtlib import __version__, paths
from nmtlib.config import Config
from nmtlib.corpus.catalogue import load_corpus
from nmtlib.corpus.pairs import Corpus
from nmtlib.corpus.splits import Splits, short_hash, split_corpus
from nmtlib.errors import NmtError
from nmtlib.log import log
from nmtlib.presets import protocol_of
from nmtlib.protection.lexicon import Lexicon
from nmtlib.protection.swapping import with_swaps
from nmtlib.tokenization import fit_tokenizers
from nmtlib.training import processes
from nmtlib.training.batches import Batches
from nmtlib.training.history import History
from nmtlib.training.recipe import plan
from nmtlib.training.run_folder import TRAINING_VERSIONS, copy_shorter_run, exclusive, run_key
from nmtlib.translation.folder import Description, ModelFolder
from nmtlib.translation.translator import Translator


@dataclass(frozen=True)
class Run:
    folder: Path
    record: dict[str, Any]
    reused: bool

    def __repr__(self) -> str:
        return f"Run({self.folder.name})"

    @cached_property
    def translator(self) -> Translator:
        return Translator(self.folder)


def train(
    corpus: Corpus | str | Path,
    config: Config | None = None,
    folder: str | Path | None = None,
    *,
    runs_dir: str | Path | None = None,
    reuse: bool = True,
    started: float | None = None,
    devices: str | None = None,
) -> Run:
    """Train into `folder`, or else into a folder under `runs_dir` named after the run.

    Without a `config`, the automatic recipe chooses one for ten minutes.
    The same call again resumes an unfinished run and returns a finished one, unless
    `reuse=False`. `started`, on `time.monotonic`'s clock, counts earlier work against `minutes`.
    `devices` is `all` for those of this machine, or `N/COUNT@HOST:PORT` for one of several hosts.
    """
    started = time.monotonic() if started is None else started
    corpus = corpus if isinstance(corpus, Corpus) else load_corpus(corpus)
    if devices:
        processes.join(devices)
    config = config or plan(corpus, folder=folder)
    config = processes.agreed_config(config, corpus) if devices else config
    if corpus.synthetic:
        log.info(f"Training on the {corpus.label}.")
    if (protocol := protocol_of(config)) != "sound":
        log.info(f"Protocol `{protocol}`: its figures are only for comparison with the report.")
    splits = split_corpus(corpus, config.data)
    if not splits.train or not splits.dev:
        raise NmtError(
            f"{corpus.name} is too small to split: it gives {len(splits.train)} training and "
            f"{len(splits.dev)} dev pairs; use at least 50 different sentences"
        )

    if not folder:
        folder = Path(runs_dir or paths.writable("models")) / run_key(config, corpus)
        if reuse and not config.training.decay and not folder.exists():
            copy_shorter_run(config, corpus, folder)
    saved = ModelFolder(folder)
    kept = saved.path
    with ExitStack() as stack:
        if devices:
            saved = ModelFolder(stack.enter_context(processes.together(saved, config, corpus)))
        stack.enter_context(exclusive(saved, config, corpus))
        if reuse and saved.record_file.exists() and saved.description().config == config:
            log.info(f"Reusing the finished run {saved.path.name}.")
            record = saved.record()
            log.info(describe_stop(record))
            return Run(kept, record, reused=True)
        if not reuse:
            saved.checkpoint_file.unlink(missing_ok=True)
        record = _train_into(saved, config, corpus, splits, started)
    log.info(describe_stop(record))
    return Run(kept, record, reused=False)


def config_by_steps(folder: str | Path) -> Config:
    """The config of a finished run, with a budget in minutes turned into the steps that it took."""
    record = ModelFolder(folder).record()
    config = Config.check(record["config"])
    steps = {"training.steps": record["steps"]} if record["stopped_by"] == "minutes" else {}
    return config.override(steps | {"training.minutes": None})


def describe_stop(record: dict[str, Any]) -> str:
    training, done = record["config"]["training"], len(record["history"])
    if record["stopped_by"] == "patience":
        of = f" of {training['epochs']}" if training["epochs"] else ""
        ending = (
            f"Stopped early after epoch {done}{of}: "
            f"the dev loss had not fallen for {training['patience']} epochs."
        )
    else:
        budget = record["stopped_by"]
        ending = (
            f"Reached the budget of {training[budget]:g} {budget}, at step {record['steps']:,}."
        )
    return f"{ending} Kept the weights of epoch {record['best_epoch']}."


def _train_into(
    saved: ModelFolder, config: Config, corpus: Corpus, splits: Splits, started: float
) -> dict[str, Any]:
    # Keras loads only here, so that a reused run or a mistake in the call answers at once.
    from nmtlib import backend
    from nmtlib.backend import devices
    from nmtlib.models import build_model
    from nmtlib.models.transformer import Transformer
    from nmtlib.training import distilbert
    from nmtlib.training.averaging import Averager
    from nmtlib.training.checkpoint import load_checkpoint, save_checkpoint
    from nmtlib.training.first_weights import give_head_start
    from nmtlib.training.loop import compile_objective, fit, shape_budget

    settings, resuming = config.training, saved.checkpoint_file.exists()
    trained_on = np.unique(np.array([short_hash(pair.source) for pair in splits.train], np.uint64))
    if lexicon := Lexicon.fit(splits.train) if config.data.protect else None:
        train, held_out = (with_swaps(side, lexicon, 0) for side in (splits.train, splits.dev))
        splits = replace(splits, train=train, dev=held_out)
    seen = splits.train + (splits.dev + splits.test if config.tokenizer.fit_on == "all" else [])
    tokenizers = saved.tokenizers() if resuming else fit_tokenizers(seen, config.tokenizer)
    if (pretrained := config.model.pretrained) and not resuming:
        tokenizers = tokenizers._replace(source=distilbert.tokenizer(pretrained))
    shapes, limit = shape_budget(), config.token_limit
    batches = Batches.for_run(splits.train, tokenizers, config, shapes, dev=False)
    dev = Batches.for_run(splits.dev, tokenizers, config, shapes // 3, dev=True)
    if not len(batches) or not len(dev):
        bound = "data.max_tokens=" if limit == config.data.max_tokens else "this model's "
        raise NmtError(f"the pairs of {corpus.name} are longer than {bound}{limit}")
    over_limit = len(splits.train) - len(batches.kept)

    description = Description.of(
        config,
        corpus,
        tokenizers,
        longest_source=int(batches.lengths[:, 0].max()),
        held_out_percent=splits.held_out_percent,
    )
    precision = settings.precision
    if precision == "auto":
        precision = backend.choose_precision(config.model.architecture != "transformer")  # type: ignore[assignment]
    backend.keras.utils.set_random_seed(settings.seed)
    model = build_model(config.model, description.sizes, precision)
    objective = compile_objective(model, settings, precision)
    hardware = backend.describe() | {"precision": precision}
    if devices.count() > 1:
        hardware["device"] = f"{devices.count()} × {hardware['device']}"
    log.info(
        f"Training {model.count_params():,} weights on {len(batches.kept):,} pairs"
        + (f" ({over_limit:,} over {limit} tokens left out)" if over_limit else "")
        + f": {hardware['device']}, {precision}, {hardware['backend']}."
    )

    history, averager = History(), Averager(model, settings.average_epochs)
    if resuming:
        history, averager.recent = load_checkpoint(
            saved.checkpoint_file, model, objective.optimizer
        )
        log.info(f"Resuming after epoch {len(history.epochs)}.")
    elif isinstance(model, Transformer):
        give_head_start(model, batches)
    elif pretrained:
        distilbert.load_into(model, pretrained)
    saved.record_file.unlink(missing_ok=True)
    saved.write_setup(description, tokenizers, trained_on)
    if lexicon:
        saved.write_lexicon(lexicon)

    def save_epoch() -> None:
        # Weights first: killed between the two, the run repeats this epoch and writes both again.
        if history.best_epoch == len(history.epochs):
            saved.write_weights(averager.mean())
        save_checkpoint(saved.checkpoint_file, model, objective.optimizer, history, averager.recent)

    started -= history.seconds
    stopped_by = fit(objective, batches, dev, history, averager, started, save_epoch)
    dev_lengths = dev.lengths[:, 1]
    longest_target = max(batches.lengths[:, 1].max(), dev_lengths.max())
    tokens_per_step = batches.lengths[:, 1].sum() / len(batches)
    record = {
        "nmtlib": __version__,
        "training_version": TRAINING_VERSIONS[config.model.architecture],
        "protocol": protocol_of(config),
        "config": config.model_dump(mode="json"),
        "corpus": {
            "name": corpus.label,
            "fingerprint": corpus.fingerprint,
            "pairs": len(corpus.pairs),
            "dropped": splits.dropped | ({"too_many_tokens": over_limit} if over_limit else {}),
            "train": len(batches.kept),
            "dev": len(splits.dev),
            "test": len(splits.test),
            # Of the dev positions, were every target padded to the longest, as report A does.
            "padding_share": float(1 - dev_lengths.mean() / longest_target),
        },
        "hardware": hardware,
        "weights": model.count_params(),
        "steps": history.steps,
        "seconds": round(history.seconds, 1),
        "tokens_per_second": round(tokens_per_step * history.steps / history.stepping_seconds),
        "stopped_by": stopped_by,
        "best_epoch": history.best_epoch,
        "history": history.epochs,
    }
    saved.write_record(record)
    if stopped_by != "epochs" or settings.decay:  # else a larger `epochs` may go on from it
        saved.checkpoint_file.unlink()
    return record
