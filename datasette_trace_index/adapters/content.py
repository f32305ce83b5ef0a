"""Message content as Runtimes write it: a string, or a list of typed blocks."""

import re

from .values import Json, mappings

# What may follow a tag's name, for a regular expression. Runtimes add attributes to their wrappers at will.
ATTRIBUTES = r"""(?:\s(?:"[^"\n]{0,1000}"|[^<>"]){0,1000})?"""
_OPENING_TAG = re.compile(rf"<([\w-]+)(?=\s+[\w-]+=){ATTRIBUTES}>")
_IMAGE_TYPES = ("image", "input_image", "image_url", "local_image")
# Gemini's parts have no `type`: the member's name tells what they hold.
_MEDIA_MEMBERS = ("inlineData", "fileData")


def text_of(content: object) -> str | None:
    """The text of every block that has some, a block to a line; None if there is none."""
    if type(content) is str:
        return content or None
    if type(content) is list:
        return "\n".join([text for block in content if (text := _block_text(block))]) or None
    return _block_text(content)


def blocks_of(content: object) -> list[Json]:
    """A string is one block of text."""
    return mappings(content) if type(content) is list else [{"type": "text", "text": content}]


def opening_of(text: str) -> str:
    """The start of a text, to compare with markers: no white space before it, and no attributes in its tag."""
    start = text.lstrip()
    tag = _OPENING_TAG.match(start)
    return f"<{tag[1]}>" if tag else start


def has_images(content: object) -> bool:
    if type(content) is list:
        return any(map(_is_image, content))
    return _is_image(content)


def _block_text(block: object) -> str | None:
    text = block.get("text") if type(block) is dict else block
    return text if text and type(text) is str else None


def _is_image(block: object) -> bool:
    if type(block) is not dict:
        return False
    if "type" in block:
        return block["type"] in _IMAGE_TYPES
    return any(
        type(media := block.get(member)) is dict and str(media.get("mimeType")).startswith("image/")
        for member in _MEDIA_MEMBERS
    )
