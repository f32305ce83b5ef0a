"""From an id in one of Datasette's own tables to our page for it."""

from ...errors import NotFound
from ...index.reading.sessions import sessions_by_id
from ...index.storage.sql import scalar
from ..page import Context, Redirect, Result, page


@page("/go/session/<int:id>", shows=("sessions",))
def go_to_session(context: Context) -> Result:
    for session in sessions_by_id(context.db, [context.params["id"]]).values():
        return Redirect(context.urls.session(session.runtime, session.native_id))
    raise NotFound(f"There is no Session {context.params['id']}.")


@page("/go/loop/<int:id>", shows=("loops", "items"))
def go_to_loop(context: Context) -> Result:
    return Redirect(context.urls.item(_first_item(context, "loop_id"), go="place"))


@page("/go/blob/<int:id>", shows=("blobs", "items"))
def go_to_blob(context: Context) -> Result:
    return Redirect(context.urls.item(_first_item(context, "blob_id"), whole=1))


def _first_item(context: Context, key: str) -> int:
    sql = f"SELECT item_id FROM _items WHERE {key} = ? AND twin_of IS NULL ORDER BY position LIMIT 1"
    item_id: int | None = scalar(context.db, sql, context.params["id"])
    if item_id is None:
        raise NotFound(f"No Item has {key} {context.params['id']}.")
    return item_id
