"""The names that `datasette_trace_index.adapters` offers to adapters, built in or not."""

from ..model.edits import Edit
from ..model.objects import Outcome
from ..model.semantic import FileAction, Role
from ..sources.decoding import without_surrogates
from ..sources.row_format import Row
from ..sources.stores import DatabaseStore, FolderStore, database_stamp
from ..sources.streams import open_source
from .adapter import Adapter, Extensions, Retention, hookimpl
from .content import ATTRIBUTES, blocks_of, has_images, opening_of, text_of
from .edits import apply_patch, files_of, new_file, replacements, sketched_edit, unified_diff, whole_file
from .facts import PLACE_BITS, RETOLD, CallFact, ItemRef, Script
from .folders import editor_user_folders, home_folder
from .paths import local_path, runs_on_windows, uri_path, usual_script
from .projection import Projection
from .shared_files import shared_json, shared_lookup
from .tree import ROOT, Tree, node_of
from .turn_keys import TurnKeys
from .values import (
    UUID,
    Json,
    count,
    embedded,
    epoch_ms,
    first_string,
    integer,
    is_unique_id,
    json_object,
    mapping,
    mappings,
    string,
)

__all__ = [
    "ATTRIBUTES",
    "PLACE_BITS",
    "RETOLD",
    "ROOT",
    "UUID",
    "Adapter",
    "CallFact",
    "DatabaseStore",
    "Edit",
    "Extensions",
    "FileAction",
    "FolderStore",
    "ItemRef",
    "Json",
    "Outcome",
    "Projection",
    "Retention",
    "Role",
    "Row",
    "Script",
    "Tree",
    "TurnKeys",
    "apply_patch",
    "blocks_of",
    "count",
    "database_stamp",
    "editor_user_folders",
    "embedded",
    "epoch_ms",
    "files_of",
    "first_string",
    "has_images",
    "home_folder",
    "hookimpl",
    "integer",
    "is_unique_id",
    "json_object",
    "local_path",
    "mapping",
    "mappings",
    "new_file",
    "node_of",
    "open_source",
    "opening_of",
    "replacements",
    "runs_on_windows",
    "shared_json",
    "shared_lookup",
    "sketched_edit",
    "string",
    "text_of",
    "unified_diff",
    "uri_path",
    "usual_script",
    "whole_file",
    "without_surrogates",
]
