"""Which options of the neural commands go together, as far as that is known before any file is read."""

from covey.cli.neural.request import PARAMETERS, Request, option_for
from covey.cli.options import refuse_together, require_with
from covey.errors import InputError

_OF_TRAINING = ("hidden", *PARAMETERS, "unlabelled", "save")
_OF_READING = ("column", "ignore", "drop_missing", "decimal", "missing", "text", "header", "sheet")
_OF_ROWS = ("codes", "reconstruct", "likelihood", "reconstruction_plot", "code_plot")


def refuse_clashes(request: Request) -> None:
    def given(*fields: str) -> list[str]:
        """As they were typed. A flag that is None unless given is False for its negative form."""
        values = {field: getattr(request, field) for field in fields}
        return [
            option_for(f"no_{field}" if value is False else field)
            for field, value in values.items()
            if value is not getattr(Request, field)
        ]

    def require(fields: tuple[str, ...], what: str, is_there: object) -> None:
        for option in given(*fields):
            require_with(option, True, what, is_there)

    if not request.table and not request.model:
        raise InputError("Give a TABLE to train on, or a saved model with --model.")
    if request.model and (training := given(*_OF_TRAINING)):
        raise InputError(f"{training[0]} is for training, so it cannot be used with --model.")
    if request.model and request.table and request.generate:
        raise InputError("--generate writes imagined rows in place of a table's, so with --model it takes no TABLE.")
    require((*_OF_READING, *_OF_ROWS), "a TABLE", request.table)
    require(("output", "label"), "a TABLE", request.table or request.generate)
    require(("codes", "reconstruct"), "--output", request.writes_rows)
    require(("validation_fraction", "patience"), "--early-stopping", request.early_stopping)
    require(("dropout", "unlabelled"), "--label", request.label is not None)
    if request.pretraining_epochs:
        require(("epochs",), "--label when --pretraining-epochs is given", request.label is not None)
    pictures = given("filter_plot", "reconstruction_plot", "imagined_plot")
    require(("shape",), "a plot of filters, reconstructions or imagined rows", pictures)
    require_with("--class", request.classes, "--generate", request.generate)
    require_with("--class", request.classes, "--label", request.model or request.label is not None)
    refuse_together(
        {"--generate": request.generate, "--codes": request.codes},
        {"--generate": request.generate, "--reconstruct": request.reconstruct},
        {"--scale": bool(request.scale), "--visible bernoulli": request.visible == "bernoulli"},
        {"--scale": bool(request.scale), "--loss cross_entropy": request.loss == "cross_entropy"},
    )
