"""Errors meant for a person: each message names the cause and the next step."""


class KataError(Exception):
    """Something that Kata will not or cannot do."""


class InvalidError(KataError):
    """The request or file is malformed."""


class NotFoundError(KataError):
    """No such kata, version, run or conversation."""


class ConflictError(KataError):
    """The request is well formed, but the present state rules it out."""


class StoreError(KataError):
    """The database cannot be read or written."""
