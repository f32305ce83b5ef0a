"""Telling Datasette's two lines, 0.65 and 1.0, apart. Features are looked for, as the alphas gain them one by one."""

from typing import Any

from datasette.app import Datasette

# 1.0 checks permissions on resources. With that came /-/query, slots in templates and quick facet suggestions.
IS_1_0 = hasattr(Datasette, "allowed")
# 1.0 keeps these in its internal database, where 0.65 asks a hook for them.
STORES_QUERIES = hasattr(Datasette, "add_query")
STORES_METADATA = hasattr(Datasette, "set_resource_metadata")


def jinja_environment(datasette: Any) -> Any:
    return datasette.get_jinja_environment() if IS_1_0 else datasette.jinja_env
