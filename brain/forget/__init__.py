"""`forget`: take one capture's words out of everything that we hold. It cannot be undone."""

from .forget import forget

__all__ = ["forget"]
