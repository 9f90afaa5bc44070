"""The errors that Covey raises for input that the user can put right."""


class InputError(ValueError):
    """Bad data or a bad option. The message is one sentence that names the cause."""


class TooFewRowsError(InputError):
    """More clusters were asked for than the table has distinct rows."""
