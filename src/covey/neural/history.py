"""How the loss fell in one stage of training."""

from dataclasses import dataclass

from covey.compute.rows import Array


@dataclass(frozen=True)
class History:
    """One entry of `history_`.

    Attributes
    ----------
    stage, measure : the names of the stage and of its loss
    losses : per row after each epoch, on a fixed sample of the training rows
    held_out_losses : the same on the held-out rows; None without early stopping
    kept_epoch : the one whose weights the model has, counting from 1
    """

    stage: str
    measure: str
    losses: Array
    held_out_losses: Array | None
    kept_epoch: int
