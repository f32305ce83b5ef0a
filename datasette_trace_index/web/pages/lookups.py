"""From an id in one of Datasette's own tables to our page for it."""

from ...index.reading.items import first_item_with
from ..page import Context, Redirect, Result, page


@page("/go/session/<int:id>", shows=("sessions",))
def go_to_session(context: Context) -> Result:
    session = context.traces.session(context.params["id"])
    return Redirect(context.urls.session(session.runtime, session.native_id))


@page("/go/loop/<int:id>", shows=("loops", "items"))
def go_to_loop(context: Context) -> Result:
    return Redirect(
        context.urls.item(first_item_with(context.db, "loop_id", context.params["id"]), go="place")
    )


@page("/go/blob/<int:id>", shows=("blobs", "items"))
def go_to_blob(context: Context) -> Result:
    return Redirect(context.urls.item(first_item_with(context.db, "blob_id", context.params["id"]), whole=1))
