"""The [temporal], [schedule] and [web] tables."""

from pydantic import Field

from .base import Section


class TemporalSettings(Section, frozen=True):
    program: str | None = None
    """The `temporal` program. By default the one on PATH, else a pinned build that is fetched once."""
    port: int = Field(default=7233, ge=0, le=65535)
    """The gRPC port of `up`. For this port and the next two, a free one is chosen if it is taken or 0."""
    http_port: int = Field(default=7243, ge=0, le=65535)
    """Temporal's HTTP port, for `curl`."""
    ui_port: int = Field(default=8233, ge=0, le=65535)
    """The port of the Temporal UI."""
    ui_url: str | None = None
    """Where people open the UI of a Temporal that `up` did not start, for the links to it."""


class ScheduleSettings(Section, frozen=True):
    night: str = Field(default="03:00", pattern=r"^([01]?\d|2[0-3]):[0-5]\d$")
    """When the night runs, in the vault's time zone."""
    catch_up: bool = True
    """Run a missed night as soon as `up` is back. If false, it waits for the next night."""


class WebSettings(Section, frozen=True):
    port: int = Field(default=8234, ge=0, le=65535)
    """The port of the web page, on loopback. A free one is chosen if it is taken or 0."""
