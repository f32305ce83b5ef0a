"""site/search/: what static/site_search.js searches. It is made from the pages, so it finds what they show.

`words-N.js` gives the pages that hold each word, and `page-N.js` a page's text, for phrases and excerpts.
They are scripts, as a browser loads nothing else from a folder that is not served.
"""

import html
import re
import unicodedata
from array import array
from collections import defaultdict
from pathlib import Path

import msgspec

from ..index.storage.search_text import CJK_RUN

# The script splits what is typed by the same rule.
CJK = CJK_RUN.pattern[1:-2]
_WORD = re.compile(rf"[^\W_{CJK}]+|[{CJK}]")
_WORDS_IN_A_FILE = 4000

_ITEM = re.compile(r'<\w+ [^>]*\bid="(item-\d+)"[^>]*>')
# What this program says about an Item. Trace text is escaped, so it cannot look like this.
_LABEL = re.compile(
    r'<span class="(?:cite|figures|badge)\b[^>]*>(?:<span[^>]*>(?:<span.*?</span>|.)*?</span>|.)*?</span>'
    r'|<div class="who">.*?</div>|<h2 class="loop".*?</h2>',
    re.DOTALL,
)
_CODE = re.compile(r"<pre\b.*?</pre>", re.DOTALL)
_INSIDE_A_WORD = re.compile(r"</?(?:a|b|code|em|i|mark|s|strong)\b[^>]*>")
_TAG = re.compile(r"<[^>]*>")


class SiteSearch:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._pages = 0
        self._pages_with: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))
        folder.mkdir()

    def add(self, file: str, title: str, page: str) -> None:
        transcript = page.partition('id="entries"')[2].rpartition('<p id="later"')[0]
        _, *pieces = _ITEM.split(transcript)
        texts = [("top", title), *zip(pieces[::2], map(_shown_text, pieces[1::2]), strict=True)]
        texts = [(anchor, unicodedata.normalize("NFC", " ".join(text.split()))) for anchor, text in texts]
        for word in {word for _, text in texts for word in _WORD.findall(text.lower())}:
            self._pages_with[word].append(self._pages)
        self._write(f"page-{self._pages}", {"file": file, "texts": texts})
        self._pages += 1

    def finish(self) -> None:
        # As JavaScript orders them.
        words = sorted(self._pages_with, key=lambda word: word.encode("utf-16-be"))
        for number, start in enumerate(range(0, len(words), _WORDS_IN_A_FILE)):
            some = words[start : start + _WORDS_IN_A_FILE]
            self._write(f"words-{number}", [(word, self._pages_with[word].tolist()) for word in some])
        self._write("first-words", words[::_WORDS_IN_A_FILE])

    def _write(self, name: str, value: object) -> None:
        (self._folder / f"{name}.js").write_bytes(
            b"document.currentScript.value = %b;\n" % msgspec.json.encode(value)
        )


def _shown_text(markup: str) -> str:
    markup = _CODE.sub(lambda code: f" {_TAG.sub('', code[0])} ", _LABEL.sub(" ", markup))
    return html.unescape(_TAG.sub(" ", _INSIDE_A_WORD.sub("", markup)))
