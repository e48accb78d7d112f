"""What `up` serves to people and to the command line."""

from contextlib import AsyncExitStack

from ..brain.vault import Vault
from ..workers.local.up import Addresses, Front
from . import up_socket
from .web import server


def fronts(vault: Vault) -> list[Front]:
    async def socket(stack: AsyncExitStack, _: Addresses) -> None:
        await stack.enter_async_context(up_socket.serving(vault))

    async def web(stack: AsyncExitStack, addresses: Addresses) -> None:
        addresses["web"] = await stack.enter_async_context(server.serving(vault, addresses))

    return [socket, web]
