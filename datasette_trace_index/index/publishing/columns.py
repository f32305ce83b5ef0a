"""What a snapshot does with each column of each private table.

Only what is declared here is copied, and a test fails on a column that is not declared.
"""

from msgspec import Struct


class Columns(Struct, frozen=True, kw_only=True):
    """A table whose rows are copied by `rows.py`. Each member is column names, with spaces between."""

    numbers: str = ""  # copied: ids, times and counts
    own_words: str = ""  # copied: text that this program chose or its user did, never a trace
    labels: str = ""  # short trace text: redacted, and left out of a snapshot of numbers only
    names: str = ""  # labels that stay with the numbers, and that the report then lists: models and tools
    native_ids: str = ""  # labels that stay with the numbers, in a form that holds no word
    rewritten: str = ""  # filled by `Draft` from what was redacted
    derived: str = ""  # worked out again by `Draft.finish`
    left_out: str = ""
    # SQL for what a column that is not copied holds in place of NULL.
    stand_ins: dict[str, str] = {}

    @property
    def redacted(self) -> list[str]:
        return f"{self.labels} {self.names} {self.native_ids}".split()

    @property
    def copied(self) -> list[str]:
        return [*self.numbers.split(), *self.own_words.split(), *self.redacted]

    @property
    def declared(self) -> list[str]:
        return self.copied + f"{self.rewritten} {self.derived} {self.left_out}".split()


# Tables from which no row is copied, whatever their columns.
LEFT_OUT_TABLES = {
    "_files",
    "_arrivals",
    "_resume",
    "_problems",
    "_spawns",
    "_tombstones",
    "_superseded",
    "_former_items",
    "_kept_marks",
}
DERIVED_TABLES = {"_meta", "_blobs", "_commands", "_touches", "_edits", "_commits", "_project_names"}
DERIVED_TABLES |= {
    "_usage",
    "_passages",
    *(f"_passage_search{part}" for part in ("", "_data", "_idx", "_docsize", "_config")),
}

# The key of a Loop or an Item can be a hash of its text, which would confirm a guess at a secret. A model
# call's is made from the response's id, and lets a merge count the call once.
COPIED_TABLES = {
    "_sources": Columns(
        numbers="source_id standing",
        own_words="runtime origin",
        labels="locator",
        native_ids="identity",
        left_out="first_path layout head length digest consumed metadata archive_key revision archived rules",
        stand_ins={"locator": "''"},
    ),
    "_records": Columns(
        numbers="record_id source_id position start stop occurred_at",
        rewritten="fingerprint",
        left_out="native_locator",
    ),
    "_parts": Columns(
        numbers="source_id number session_id identity_record_id created_at last_active_at reordered",
        left_out="forked_record_id parent_record_id forked_native_id parent_native_id items name"
        " working_directory project_root git_branch repository housekeeping second_hand continues_at",
        stand_ins={"items": "0"},
    ),
    "_sessions": Columns(
        numbers="session_id identity_record_id created_at last_active_at housekeeping forked_id"
        " forked_record_id parent_id parent_record_id adopted merged family",
        own_words="runtime origin",
        labels="name working_directory project_root git_branch repository repository_key",
        native_ids="native_id forked_native_id parent_native_id",
        derived="project items loops requests failures outcome model input cached output cost_usd"
        " unpriced_calls project_key checkout_remote",
        left_out="checkout_root",
    ),
    "_marks": Columns(numbers="session_id item_id marked_at", own_words="kind", labels="value"),
    "_loops": Columns(
        numbers="loop_id source_id session_id start_record_id end_record_id number position started_at"
        " context_window claim inherited",
        own_words="outcome",
        labels="git_branch",
        names="model effort",
        native_ids="native_id",
        left_out="key twin_of",
        stand_ins={"key": "loop_id"},
    ),
    "_calls": Columns(
        numbers="call_id source_id session_id loop_id record_id cost_usd key claim is_lower_bound reasoning"
        " occurred_at input cached cache_write cache_write_1h output is_rollup item_ref recorded_cost_usd",
        labels="git_branch",
        names="model provider tier",
        derived="model_key",
        left_out="loop_number inherited twin_of",
    ),
    "_items": Columns(
        numbers="item_id session_id occurred_at inherited abandoned position loop_id loop_position"
        " call_item_id heuristic exit_code failed benign duration_ms source_id ref seq claim record_id",
        own_words="role record_ids merged_record_ids",
        names="tool_name",
        native_ids="peer",
        rewritten="blob_id value edits",
        left_out="twin_of loop_number call_ref key",
        # Only a tool call has trace text in its value.
        stand_ins={"key": "item_id", "value": "iif(role GLOB 'agent.tool_call*', '{}', value)"},
    ),
}
