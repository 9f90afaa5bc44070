"""The options of the neural commands. None means not given, which leaves the choice to the estimator."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from covey.cli import options
from covey.errors import InputError

# The training options that go straight to the estimator, and the parameter that each sets.
PARAMETERS = {
    "epochs": "n_epochs",
    "pretraining_epochs": "n_pretraining_epochs",
    "gibbs_steps": "n_gibbs_steps",
    "patience": "n_iter_no_change",
} | {
    name: name
    for name in (
        *("batch_size", "learning_rate", "weight_decay", "early_stopping", "validation_fraction", "visible", "scale"),
        *("activation", "tied", "loss", "persistent", "dropout", "sam_radius"),
    )
}


def _count(description: str) -> Any:
    return Option(min=1, metavar="N", help=description)


def _picture(subject: str) -> Any:
    return Option(metavar="FILE", help=f"Draw {subject} (PNG, SVG or PDF).")


@dataclass(frozen=True, kw_only=True)
class Request:
    command: str
    table: Annotated[Path | None, Argument(metavar="TABLE", help=options.TABLE_HELP)] = None
    label: Annotated[
        str | None, Option(metavar="COLUMN", help="The rows' classes: no input, but what a dbn learns and plots show.")
    ] = None
    save: Annotated[Path | None, Option(metavar="FILE", help="Save the trained model.")] = None
    model: Annotated[Path | None, Option(metavar="FILE", help="Use this saved model instead of training.")] = None

    hidden: Annotated[
        str | None, Option(metavar="SIZES", help="Units in each hidden layer, such as 100,20. An RBM has one layer.")
    ] = None
    epochs: Annotated[int | None, _count("Passes over the rows.")] = None
    pretraining_epochs: Annotated[int | None, _count("Passes for each RBM of the stack.")] = None
    batch_size: Annotated[int | None, _count("Rows in a step.")] = None
    learning_rate: Annotated[float | None, Option(metavar="RATE", help="Size of the steps.")] = None
    weight_decay: Annotated[float | None, Option(metavar="RATE", help="Pull of the weights towards 0.")] = None
    early_stopping: Annotated[
        bool | None, Option("--early-stopping", help="Hold rows out, and stop when their loss no longer falls.")
    ] = None
    validation_fraction: Annotated[float | None, Option(metavar="SHARE", help="The share to hold out.")] = None
    patience: Annotated[int | None, _count("Epochs without a gain before stopping early.")] = None
    visible: Annotated[
        Literal["bernoulli", "gaussian"] | None, Option(help="The kind of input unit. Default: by the values.")
    ] = None
    scale: Annotated[bool | None, Option(help="Standardise the columns. Default: by the values.")] = None
    activation: Annotated[
        Literal["silu", "relu", "tanh", "sigmoid", "linear"] | None, Option(help="Of the hidden units.")
    ] = None
    tied: Annotated[bool | None, Option(help="Decode with the encoder's weights, transposed.")] = None
    loss: Annotated[Literal["squared", "cross_entropy"] | None, Option(help="What training lowers.")] = None
    gibbs_steps: Annotated[int | None, _count("The k of contrastive divergence.")] = None
    persistent: Annotated[bool | None, Option(help="Let the chains run on from batch to batch.")] = None
    dropout: Annotated[
        float | None, Option(metavar="SHARE", help="The share of units that each step of fine-tuning leaves out.")
    ] = None
    sam_radius: Annotated[
        float | None, Option(metavar="SIZE", help="Above 0, fine-tune by sharpness-aware minimisation.")
    ] = None
    unlabelled: Annotated[
        str | None, Option(metavar="VALUE", help="The label that stands for no label; none makes -1 a class.")
    ] = None
    seed: Annotated[int | None, Option(min=0, metavar="N", help="Seed of the training and of the draws.")] = None

    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write the rows with their results as CSV.")
    ] = None
    codes: Annotated[bool, Option("--codes", help="Add each row's code to the output.")] = False
    reconstruct: Annotated[bool, Option("--reconstruct", help="Add each row's reconstruction to the output.")] = False
    likelihood: Annotated[
        bool, Option("--likelihood", help="Estimate the log-likelihood by annealed importance sampling.")
    ] = False
    generate: Annotated[int | None, _count("Write N imagined rows, for each class if any, not the table's.")] = None
    classes: Annotated[
        list[str] | None, Option("--class", metavar="CLASS", help="Generate only this class. Repeatable.")
    ] = None
    json: options.Json = False

    loss_plot: Annotated[Path | None, _picture("the loss by epoch")] = None
    filter_plot: Annotated[Path | None, _picture("the weights of the first layer")] = None
    reconstruction_plot: Annotated[Path | None, _picture("rows and their reconstructions")] = None
    code_plot: Annotated[Path | None, _picture("the rows by their codes")] = None
    imagined_plot: Annotated[Path | None, _picture("imagined rows")] = None
    shape: Annotated[
        str | None, Option(metavar="HxW", help="Draw rows as images, such as 28x28; table draws a heat map.")
    ] = None

    column: options.Use = None
    ignore: options.Ignore = None
    drop_missing: options.DropMissing = False
    decimal: options.Decimal = None
    missing: options.Missing = None
    text: options.Text = None
    header: options.Header = None
    sheet: options.Sheet = None

    @property
    def writes_rows(self) -> bool:
        """To --output, or else to standard output."""
        return bool(self.output or self.generate or (self.model and self.table))

    def parameters(self) -> dict[str, Any]:
        """The estimator's, as far as they were given."""
        values = {parameter: getattr(self, name) for name, parameter in PARAMETERS.items()}
        if self.hidden is not None and self.command == "rbm":
            (values["n_components"],) = _sizes(self.hidden, 1, "--hidden must be one size for an RBM, such as 100")
        elif self.hidden is not None:
            values["hidden_sizes"] = _sizes(self.hidden, None, "--hidden must be sizes from 1 up, such as 100,20")
        return {name: value for name, value in (values | {"random_state": self.seed}).items() if value is not None}

    def image_shape(self) -> tuple[int, ...] | str | None:
        rule = "--shape must be a height and a width, such as 28x28, or the word table"
        return self.shape if self.shape is None or self.shape == "table" else _sizes(self.shape, 2, rule)


def option_for(field: str) -> str:
    return f"--{field.replace('_', '-')}"


def _sizes(text: str, count: int | None, rule: str) -> tuple[int, ...]:
    parts = [part.strip() for part in re.split("[,xX×]", text)]
    if not all(re.fullmatch("[1-9][0-9]{0,11}", part) for part in parts) or count not in (None, len(parts)):
        raise InputError(f"{rule}, not {text!r}.")
    return tuple(map(int, parts))
