"""What an open page asks, to learn whether the index has changed and how far it is behind the traces."""

from ..page import Context, Result, page


@page("/pulse", template="notices.html", shows=())
def pulse(context: Context) -> Result:
    following = context.index.following
    return {
        "edition": context.edition,
        "percent": following and following.percent,
        "problem": following and following.problem,
    }
