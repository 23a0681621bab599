"""Keras's `fit`, with one callback that keeps the budget, the dev score and the checkpoints."""

import math
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from tqdm import tqdm

from nmtlib import backend
from nmtlib.backend import devices, keras
from nmtlib.config import TrainingConfig
from nmtlib.errors import DivergedError
from nmtlib.log import log
from nmtlib.models.base import TranslationModel
from nmtlib.models.bert import BertModel
from nmtlib.training.averaging import Averager
from nmtlib.training.batches import Batch, Batches, share_of
from nmtlib.training.history import History
from nmtlib.training.loss import Objective
from nmtlib.training.optimizer import Optimizer

_REPLAN_STEPS = 20


def shape_budget() -> int:
    """How many batch shapes to allow. More mean less padding, but each costs JAX a compilation."""
    return 4 if backend.COMPILES_EACH_SHAPE else 24


def compile_objective(model: TranslationModel, config: TrainingConfig, precision: str) -> Objective:
    if isinstance(model, BertModel) and not config.bert_rate:
        model.freeze_encoder()
    objective = Objective(model, config.label_smoothing, config.shift_labels)
    optimizer = Optimizer(config, model.named_weights(), precision)
    optimizer.build(objective.trainable_variables)
    # On TensorFlow, XLA would compile once for each batch shape, and it rules out cuDNN.
    objective.compile(optimizer=optimizer, jit_compile=backend.COMPILES_EACH_SHAPE)
    backend.trace_once(objective)
    return objective


def fit(
    objective: Objective,
    batches: Batches,
    dev: Batches,
    history: History,
    averager: Averager,
    started: float,
    after_epoch: Callable[[], None],
) -> str:
    """Train on from `history`, adding to it. Returns the name of the setting that ended the run.

    `started` is when the run began on `time.monotonic`'s clock, had it never been interrupted.
    """
    supervisor = _Supervisor(objective, len(batches), dev, history, averager, started, after_epoch)
    if not supervisor.stop_reason:
        first_epoch, sharing = len(history.epochs), (devices.count(), *devices.process())

        def shares() -> Iterator[Batch]:
            return (share_of(batch, *sharing) for batch in batches.forever(first_epoch))

        with supervisor.bar:
            objective.fit(
                backend.as_dataset(shares, len(batches.buckets) == 1),
                initial_epoch=first_epoch,
                epochs=sys.maxsize,
                steps_per_epoch=len(batches),
                shuffle=False,
                verbose=0,
                callbacks=[supervisor],
            )
    assert supervisor.stop_reason
    return supervisor.stop_reason


class _Supervisor(keras.callbacks.Callback):
    def __init__(
        self,
        objective: Objective,
        steps_per_epoch: int,
        dev: Batches,
        history: History,
        averager: Averager,
        started: float,
        after_epoch: Callable[[], None],
    ) -> None:
        super().__init__()
        self.config: TrainingConfig = objective.optimizer.settings
        self.dev, self.history, self.started, self.after_epoch = dev, history, started, after_epoch
        self.averager = averager
        self.stop_reason = history.stop_reason(self.config)
        self.steps_per_epoch = steps_per_epoch
        self.step_limit = min(
            self.config.steps or math.inf, (self.config.epochs or math.inf) * steps_per_epoch
        )
        self.deadline = 60 * (self.config.minutes or math.inf)
        self.step_seconds: list[float] = []  # of the latest steps
        self.epoch_end_seconds = 1.0  # to score the dev set and save; a guess until measured
        self.score = backend.compile_inference(
            lambda *arrays: objective(
                dict(zip(("source", "previous", "labels"), arrays, strict=True))
            ),
            objective,
        )
        self.bar = tqdm(total=steps_per_epoch, unit="batch", leave=False, disable=None)

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        # Dropout starts from the seed and the epoch, so a resumed run draws the same masks.
        generators = [v for v in self.model.non_trainable_variables if "seed" in v.name]
        for number, state in enumerate(generators):
            seed = np.random.default_rng([self.config.seed, epoch, number]).integers(2**31)
            state.assign(np.array([seed, 0], state.dtype))
        self._plan()
        self.bar.reset()
        self.last_step_end = self._now()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.history.steps += 1
        self._check_finite(logs["cross_entropy"])
        now = self._now()
        self.step_seconds = [*self.step_seconds[-99:], now - self.last_step_end]
        self.history.stepping_seconds += self.step_seconds[-1]
        if len(self.step_seconds) == 2:  # the first step compiled: count it as one like the second
            self.history.stepping_seconds -= self.step_seconds[0] - self.step_seconds[1]
        self.last_step_end = now
        self.bar.update()
        if now + self.epoch_end_seconds >= self.deadline:
            self.stop_reason = "minutes"
        if self.stop_reason or self.history.steps >= self.step_limit:
            self.model.stop_training = True
        elif self.config.minutes and self.history.steps % _REPLAN_STEPS == 0:
            self._plan()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        began = self._now()
        totals: Counter[str] = Counter()
        with self.averager.ending_epoch():
            for batch in self.dev.epoch(0):
                totals.update({k: float(sum_) for k, sum_ in self.score(*batch.values()).items()})
        self._check_finite(totals["loss"])
        self.history.seconds = self._now()
        row = {
            "epoch": epoch + 1,
            "loss": logs["cross_entropy"],
            "accuracy": logs["accuracy"],
            "dev_loss": totals["loss"] / totals["tokens"],
            "dev_accuracy": totals["correct"] / totals["tokens"],
            "seconds": round(self.history.seconds, 1),
        }
        if self.model.model.writes_padding:
            row["dev_padded_accuracy"] = totals["learned_correct"] / totals["learned"]
        self.history.epochs.append(row)
        self.after_epoch()
        self.epoch_end_seconds = self._now() - began
        self.stop_reason = self.stop_reason or self.history.stop_reason(self.config)
        self.model.stop_training = bool(self.stop_reason)

        of = f"/{self.config.epochs}" if self.config.epochs else ""
        best = "*" if self.history.best_epoch == epoch + 1 else " "
        left = (
            "" if self.stop_reason else f", up to {tqdm.format_interval(self._seconds_left())} left"
        )
        self.bar.clear()
        log.info(
            f"epoch {epoch + 1:>2}{of}  loss {row['loss']:.3f}  "
            f"dev loss {row['dev_loss']:.3f}{best} "
            f"dev accuracy {row['dev_accuracy']:.3f}  {tqdm.format_interval(row['seconds'])}{left}"
        )

    def _now(self) -> float:
        """Seconds into the run. Processes go by one clock, so that they plan and stop alike."""
        return devices.number_of_first(time.monotonic() - self.started)

    def _pace(self) -> float:
        """Seconds a step, with its share of an epoch's end. Steps that compiled are passed over."""
        recent = np.array(self.step_seconds)
        usual = recent[recent <= 5 * np.median(recent)].mean()
        return float(usual) + self.epoch_end_seconds / self.steps_per_epoch

    def _seconds_left(self) -> float:
        by_steps = (self.step_limit - self.history.steps) * self._pace()
        return max(0.0, min(by_steps, self.deadline - self._now()))

    def _plan(self) -> None:
        """Tell the schedule how many steps the run will have, so that it decays just in time."""
        planned = self.step_limit
        if self.config.minutes and self.step_seconds:
            seconds = max(0.0, self.deadline - self.epoch_end_seconds - self._now())
            planned = min(planned, self.history.steps + 1 + seconds / self._pace())
        self.model.optimizer.planned_steps.assign(min(planned, 1e12))

    def _check_finite(self, loss: float) -> None:
        if not math.isfinite(loss):
            kept = (
                f"the weights of epoch {self.history.best_epoch} are kept"
                if self.history.epochs
                else "no epoch had finished"
            )
            raise DivergedError(
                f"the loss became {loss} at step {self.history.steps}; {kept}. "
                "Try a lower training.learning_rate, or training.clip_norm"
            )
