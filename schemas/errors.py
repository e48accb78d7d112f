"""Errors meant for people: each message names the cause and the next step."""


class NightclerkError(Exception):
    """Shown to the user as it is, with no traceback."""


class BadInput(NightclerkError):
    """The request is wrong, so repeating it cannot help."""


class NotFound(NightclerkError):
    """The vault, note, section or change does not exist."""


class Conflict(NightclerkError):
    """Going on would overwrite someone else's work."""


class NotHome(NightclerkError):
    """Only the vault's home may commit, and this is not it."""


class Unavailable(NightclerkError):
    """A fault that may pass, such as a full disk or a server that is down. Workflows retry it."""
