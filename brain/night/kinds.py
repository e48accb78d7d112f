"""A packet holds captures or a part of a source, and one workflow takes both through the same steps."""

from ...schemas.routing import PacketRef
from ..vault import Vault
from . import packet_steps, source_steps
from .requests import batch_at


def steps_for(vault: Vault, ref: PacketRef):  # noqa: ANN201 - a union of two modules cannot be written
    return source_steps if batch_at(vault, ref).source else packet_steps
