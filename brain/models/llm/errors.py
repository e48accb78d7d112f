"""Why a model gave no usable answer, sorted by what the caller should do next."""

from ....schemas.errors import NightclerkError, Unavailable


class ModelError(NightclerkError):
    def __init__(self, message: str, tokens: int = 0) -> None:
        super().__init__(message)
        self.tokens = tokens
        """What the failed call cost."""


class Misconfigured(ModelError):
    """The key, the account or a setting is wrong. Every call will fail until a person mends it."""


class ModelUnavailable(ModelError, Unavailable):
    """The model is down or busy. Try later."""


class OverBudget(ModelError):
    """Today's tokens are spent. The work waits."""


class TooLarge(ModelError):
    """The request or its answer did not fit. Send less at a time."""


class Refused(ModelError):
    """The model declined this content, or cannot take it. Other content may be fine."""


class SchemaFailed(ModelError):
    """The API could not hold the answer to the schema. Some content always does this, so send less at a time."""


class Malformed(ModelError):
    """The answer is not what was asked for. Asking again may help."""
