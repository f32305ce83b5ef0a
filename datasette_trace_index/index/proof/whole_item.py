"""An Item with nothing bounded, read again from its Records."""

from msgspec import structs

from ...errors import NotFound
from ...model.objects import Item
from ...model.semantic import MAX_INTEGER, TEXT_MEMBER, ShellCall, ToolCall
from ...model.shell import ShellFragment
from ...model.text import bound_text
from ..storage.sql import scalar
from .evidence import Evidence
from .shipped import ShippedEvidence


def whole_item(evidence: Evidence | ShippedEvidence, item: Item) -> Item:
    source_id = scalar(evidence.db, "SELECT source_id FROM _items WHERE item_id = ?", item.item_id)
    facts = evidence.whole_items(source_id, [item.item_id]) if isinstance(evidence, Evidence) else {}
    if (fact := facts.get(item.item_id)) is None:
        raise NotFound(
            "The whole of this Item is not to be had here: its trace and archive or its adapter are gone,"
            " or this index is a snapshot or was built by somebody else."
        )
    value, changes = item.semantic.value, dict[str, object]()
    if fact.text is not None and item.semantic.role in TEXT_MEMBER:
        changes[TEXT_MEMBER[item.semantic.role]] = bound_text(fact.text, MAX_INTEGER)
    if isinstance(value, ToolCall) and isinstance(fact.value, ToolCall):
        changes["arguments"] = fact.value.arguments
    if isinstance(value, ShellCall):
        changes["shell_fragments"] = [
            ShellFragment(bound_text(script, MAX_INTEGER), language, "partial", [])
            if fragment.text.is_cut
            else fragment
            for fragment, (language, script) in zip(value.shell_fragments, fact.scripts or (), strict=False)
        ]
    return structs.replace(
        item, semantic=structs.replace(item.semantic, value=structs.replace(value, **changes))
    )
