"""How the loss fell in one stage of training."""

from dataclasses import dataclass

from covey.compute.rows import Array


@dataclass(frozen=True)
class History:
    stage: str
    measure: str  # what the loss is
    losses: Array  # per row after each epoch, on a fixed sample of the training rows
    held_out_losses: Array | None  # with early stopping
    kept_epoch: int  # the one whose weights the model has, counting from 1
