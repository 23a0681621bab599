"""How far a run has come, and whether it should go on."""

from dataclasses import dataclass, field

from nmtlib.config import TrainingConfig


@dataclass
class History:
    epochs: list[dict[str, float]] = field(default_factory=list)
    steps: int = 0
    seconds: float = 0.0
    stepping_seconds: float = 0.0  # without start-up, scoring and saving

    @property
    def best_epoch(self) -> int:
        """The epoch, counted from 1, with the lowest dev loss."""
        return int(min(self.epochs, key=lambda epoch: epoch["dev_loss"])["epoch"])

    def stop_reason(self, config: TrainingConfig) -> str | None:
        """The setting that ends training after this epoch. Time is watched step by step."""
        if config.epochs and len(self.epochs) >= config.epochs:
            return "epochs"
        if config.steps and self.steps >= config.steps:
            return "steps"
        if (
            config.patience
            and self.epochs
            and len(self.epochs) - self.best_epoch >= config.patience
        ):
            return "patience"
        return None
