"""How a workflow is named and found in the Temporal UI."""

from temporalio.api.enums.v1 import IndexedValueType
from temporalio.api.operatorservice.v1 import AddSearchAttributesRequest, ListSearchAttributesRequest
from temporalio.client import Client
from temporalio.common import SearchAttributeKey, SearchAttributePair, TypedSearchAttributes
from temporalio.service import RPCError

from ...brain.base.ids import random_id
from ...brain.vault import Vault

SEARCH_KEYS = tuple(
    SearchAttributeKey.for_keyword(f"Nightclerk{name}") for name in ("Vault", "Kind", "Agent")
)


def workflow_id(vault: Vault, kind: str) -> str:
    return f"{kind}-{vault.id}-{vault.now():%Y-%m-%d-%H%M%S}-{random_id()[:4]}"


def details(vault: Vault) -> str:
    """A line for the UI that tells one vault from another on a shared cluster."""
    return f"Vault `{vault.location.rpartition('/')[2]}` ({vault.id})"


async def search_attributes(
    client: Client, vault_id: str, kind: str, agent: str | None = None
) -> TypedSearchAttributes:
    """The labels of a run.

    Empty where the cluster lacks our attributes and will not let us add them: work matters more.
    """
    operator, namespace = client.operator_service, client.namespace
    try:
        known = (
            await operator.list_search_attributes(ListSearchAttributesRequest(namespace=namespace))
        ).custom_attributes
        if missing := [key.name for key in SEARCH_KEYS if key.name not in known]:
            keywords = dict.fromkeys(missing, IndexedValueType.INDEXED_VALUE_TYPE_KEYWORD)
            await operator.add_search_attributes(
                AddSearchAttributesRequest(namespace=namespace, search_attributes=keywords)
            )
            return TypedSearchAttributes.empty  # The cluster takes a while to notice them.
    except RPCError:
        return TypedSearchAttributes.empty
    values = zip(SEARCH_KEYS, (vault_id, kind, agent), strict=True)
    return TypedSearchAttributes([SearchAttributePair(key, value[:200]) for key, value in values if value])
