"""What `up` serves to people and to the command line."""

from contextlib import AsyncExitStack

from ..brain.vault import Vault
from ..workers.up import Addresses, Front
from . import warm


def fronts(vault: Vault) -> list[Front]:
    async def socket(stack: AsyncExitStack, _: Addresses) -> None:
        await stack.enter_async_context(warm.serving(vault))

    return [socket]
