"""Defines the errors that are meant for a person. Each names the cause and the next step."""


class KataError(Exception):
    """Something that Kata will not or cannot do.

    `hint` names a command or a flag. Chat and the shell add it; the tab, which has buttons,
    shows only `message`.
    """

    def __init__(self, message: str, *, hint: str = "") -> None:
        super().__init__(f"{message} {hint}" if hint else message)
        self.message = message


class InvalidError(KataError):
    """The request or file is malformed."""


class NotFoundError(KataError):
    """No such kata, version, run or conversation."""


class ConflictError(KataError):
    """The request is well formed, but the present state rules it out."""


class StoreError(KataError):
    """The database cannot be read or written."""
