"""The error that Covey raises for input that the user can put right."""


class InputError(ValueError):
    """Bad data or a bad option. The message is one sentence that names the cause."""
