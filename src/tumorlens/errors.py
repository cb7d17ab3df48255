"""The one error that users are meant to see."""


class InputError(ValueError):
    """A file or setting cannot be used. The message says what was found, what was expected and what to do."""
