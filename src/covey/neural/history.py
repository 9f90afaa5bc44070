"""How the loss fell in one stage of training."""

from dataclasses import dataclass

from covey.compute.rows import Array


@dataclass(frozen=True)
class History:
    stage: str
    measure: str  # what the loss is
    losses: Array  # per row after each epoch, on a fixed sample of the training rows
    held_out_losses: Array | None  # with early stopping

    @property
    def kept_epoch(self) -> int:
        """The one whose weights the model has, counting from 1."""
        return len(self.losses) if self.held_out_losses is None else int(self.held_out_losses.argmin()) + 1
