"""Made-up values for the slots of the examples: secrets as people and programs make them, and their lookalikes."""

import base64
import string
import tomllib
from collections.abc import Callable
from pathlib import Path
from random import Random
from uuid import UUID

from datasette_trace_index.snapshot.redaction.words import trade_words

ALNUM, HEX = string.ascii_letters + string.digits, "0123456789abcdef"
UPPER, LOWER = string.ascii_uppercase + string.digits, string.ascii_lowercase + string.digits

_LISTS = tomllib.loads(Path(__file__).with_name("values.toml").read_text(encoding="utf-8"))
_WORDS, _STOCK, _TRADE, _PROJECTS = (
    _LISTS["words"][name].split() for name in ("words", "stock", "trade", "projects")
)
# People make a password of what it is for.
_THEMES = [word for word in sorted(trade_words()) if 4 <= len(word) <= 8]
_CHOICES, _PHRASES = _LISTS["slots"], _LISTS["phrases"]


class Values:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        pick, run = self.pick, self.run
        self._slots: dict[str, Callable[[], str]] = {
            "P": lambda: pick(self.strong, self.strong, self.strong, self.weak, self.weak),
            "S": lambda: pick(self.strong, self.weak, self.spaced),
            "H": self.strong,
            "K": lambda: pick(self.generated, self.generated, self.generated, self.hex, self.hex, self.uuid),
            "G": self.generated,
            "X": self.hex,
            "E": lambda: "0x" + run(64, HEX),
            "L": lambda: "-".join([*self.random.sample(_TRADE + _STOCK, pick(4, 7)), self.number()]),
            "U": self.uuid,
            "W": lambda: " ".join(self.words(pick(4, 5, 12))),
            "M": lambda: " ".join(self.words(12)),
            "Y": lambda: ",".join(map(str, self.random.randbytes(64))),
            "N": lambda: run(pick(4, 6, 6, 8), string.digits),
            "C": lambda: self.groups(pick(LOWER, UPPER, HEX, string.digits)),
            "B": lambda: ", ".join(f"0x{run(2, HEX).upper()}" for _ in range(16)),
            "sha": lambda: run(pick(40, 40, 64), HEX),
            "short": lambda: run(pick(7, 8, 12), HEX),
            "hex": lambda: run(pick(16, 24, 32, 32, 64), HEX),
            "HEX": lambda: run(pick(16, 24, 40), HEX).upper(),
            "uuid": self.uuid,
            "id": lambda: pick(
                self.uuid, self.object_id, run(32, HEX), run(pick(20, 28)), run(25, LOWER), run(26, UPPER)
            ),
            "ID": lambda: run(pick(8, 10, 12), pick(UPPER, UPPER, ALNUM)),
            "oid": self.object_id,
            "b64": lambda: self.base64(pick(32, 32, 64)),
            "pem": lambda: self.base64(48),
            "b58": lambda: run(44),
            "n": lambda: str(self.random.randrange(10 ** pick(3, 5, 8))),
            "name": self.name,
            "snake": lambda: "_".join(
                [*self.random.sample(_TRADE + _WORDS, 2), pick("v2", "q4", "2023", "total", "score")]
            ),
            "pod": lambda: (
                f"{self.name()}-{pick('', run(9, HEX) + '-')}{run(5, 'bcdfghjklmnpqrstvwxz2456789')}"
            ),
            "task": lambda: f"{pick(*_PROJECTS)}-{pick('', pick(*_TRADE) + '-')}{run(pick(3, 4, 6), LOWER)}",
            "camel": lambda: "".join(map(str.title, self.random.sample(_THEMES, 2))) + self.number(),
            "code": lambda: (
                run(pick(2, 3, 5), string.ascii_uppercase) + run(pick(4, 7, 10), "01234567890123456789BXY")
            ),
            "ulid": lambda: "01" + run(24, UPPER),
            "word": lambda: self.words(1)[0],
        }

    def of(self, slot: str) -> str:
        if slot in _CHOICES:
            return self.random.choice(_CHOICES[slot].split())
        if slot in _PHRASES:
            return self.random.choice(_PHRASES[slot].split("|")).strip()
        return self._slots[slot]()

    def pick(self, *choices):
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def run(self, length: int, alphabet: str = ALNUM) -> str:
        return "".join(self.random.choices(alphabet, k=length))

    def words(self, count: int) -> list[str]:
        return self.random.sample(_WORDS, count)

    def number(self) -> str:
        return str(
            self.random.randrange(*self.pick((1, 10), (10, 100), (10, 100), (100, 10000), (1970, 2030)))
        )

    def weak(self) -> str:
        """A password that only its setting shows to be one."""
        pick, stock = self.pick, self.random.choice(_STOCK)
        return pick(
            self.words(1)[0],
            self.words(1)[0] + self.run(pick(1, 2), string.digits),
            "".join(self.words(pick(1, 2, 2, 3))),
            pick("-", "_", ".").join(self.words(pick(2, 3, 4))),
            "".join(map(str.title, self.words(3))),
            pick(stock, stock.title()) + pick("123", "1234", self.number()),
            pick(
                self.random.choice(_TRADE + _PROJECTS)
                + pick("", "_", "-")
                + pick("pass", "secret", "pw")
                + self.number(),
                stock,
            ),
            self.run(8, string.digits),
            self.themed,
            self.themed,
        )

    def themed(self) -> str:
        first, second = self.random.sample(_THEMES, 2)
        return (
            first
            + self.pick(second, second.title(), second.title(), "_" + second)
            + self.pick("", "", self.number)
        )

    def spaced(self) -> str:
        words = self.words(self.pick(2, 3, 4, 4))
        words.insert(
            self.pick(1, 2), self.pick("", "", "", "", self.number(), self.number() + "!", "the", "my", "&")
        )
        text = " ".join(filter(None, words))
        return self.pick(
            text, text, text.capitalize(), text.title(), self.groups(string.ascii_lowercase).replace("-", " ")
        )

    def strong(self) -> str:
        return self.pick(self.homemade, self.homemade, self.homemade, self.generated_password)

    def homemade(self) -> str:
        pick = self.pick
        words = self.words(pick(1, 2, 2, 2, 3))
        if self.random.random() < 0.25:
            words = self.random.sample(pick(_TRADE + _STOCK, _THEMES), 2)
        elif self.random.random() < 0.4:
            words.insert(pick(0, 1), self.random.choice(_TRADE + _STOCK + _PROJECTS))
        titled = [*map(str.title, words)]
        words = pick(words, titled, titled, words[:1] + titled[1:], titled[:1] + words[1:])
        if self.random.random() < 0.2:
            words = [word.replace(*pick("a4", "e3", "o0", "i1", "a@", "s$")) for word in words]
        words.insert(pick(1, -1, 9, 9, 9), pick(*[""] * 9, "#", "@", "!") + self.number())
        return pick(*[""] * 10, "-", "-", "-", "-", "_", "_", ".", "!", "&").join(words) + pick(
            *[""] * 6, "!", "!", "#", "$", "x"
        )

    def generated_password(self) -> str:
        symbols = self.pick("", "", "!@#$%^&*", "!#%*-_+", "!@#$%^&*()-_=+[]{}:.?~")
        return self.pick(
            *[self.run(self.pick(10, 12, 14, 16, 20, 24), ALNUM + symbols)] * 7, self.groups(ALNUM)
        )

    def generated(self) -> str:
        pick, length = self.pick, self.pick(20, 24, 32, 32, 40, 48, 64)
        body = self.run(length, pick(ALNUM, ALNUM, ALNUM, ALNUM + "-_", ALNUM + "-_./", LOWER, UPPER))
        prefix = pick(
            "key-", "tok_", "sk_", "api-", f"{self.run(3, string.ascii_lowercase)}_{pick('', 'live_')}"
        )
        return pick(
            body,
            body,
            body,
            prefix + body,
            self.base64(pick(16, 24, 32, 64)),
            f"{self.run(8, LOWER)}{pick(*'.:|~')}{body}",
        )

    def groups(self, alphabet: str) -> str:
        length = self.pick(4, 4, 5, 6)
        return "-".join(self.run(length, alphabet) for _ in range(self.pick(2, 3, 4)))

    def hex(self) -> str:
        digits = self.run(self.pick(24, 32, 32, 32, 40, 48, 64, 64), HEX)
        return self.pick(*[digits] * 5, digits.upper())

    def uuid(self) -> str:
        text = str(UUID(int=self.random.getrandbits(128), version=4))
        return self.pick(*[text] * 5, text.upper())

    def base64(self, size: int) -> str:
        return base64.b64encode(self.random.randbytes(size)).decode()

    def object_id(self) -> str:
        return f"{self.pick('cus', 'req', 'price', 'msg', 'org', 'evt', 'usr', 'dpl')}_{self.run(self.pick(14, 24))}"

    def name(self) -> str:
        pick = self.pick
        words = self.random.sample(_TRADE, pick(1, 2, 2))
        words = [pick("", "", "", self.random.choice(_PROJECTS)), *words]
        words.append(pick("", "", "", "credentials", "secret", "token", "v2", "01", "2024", "eu1", "k8s"))
        return pick("-", "-", "-", "_").join(filter(None, words)) + pick(*[""] * 7, "2")
