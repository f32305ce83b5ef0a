"""Finding all that must go, under the owner's decisions, before anything is written."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import msgspec
from msgspec import structs

from ..index.publishing.draft import Draft
from ..index.publishing.labels import home_folders, labels
from . import workers
from .memory import REMOVED_IN_REVIEW, Recipe, decisions
from .parallel import Runner
from .redaction.findings import Finding, Findings, Policy, find
from .redaction.redactor import Redactor
from .sealed import unseal


class Search:
    """`earlier` is the snapshot that is being updated. A review lists kept values too, so it keeps none."""

    def __init__(
        self, policy: Policy | None = None, earlier: Recipe | None = None, *, for_review: bool = False
    ) -> None:
        policy, decided = policy or Policy(), decisions().values()
        kept = {each.kept for each in decided if each.kept and not for_review}
        self.policy = structs.replace(policy, allowed=policy.allowed | kept)
        self._sealed = [each.removed for each in decided if each.removed]
        self._sealed += earlier.secrets if earlier else ()
        self._earlier = earlier
        self._findings = Findings(self.policy)
        self._secrets: set[bytes] = set()
        self._removed: dict[str, None] = {}

    def read_texts(self, texts: Iterable[str]) -> None:
        encoded = [text.encode(errors="replace") for text in texts]
        for text in encoded:
            self._add(find(text, homes=not self.policy.keep_paths))
        self._add(unseal(self._sealed, encoded))

    def read_draft(self, draft: Draft, runner: Runner) -> None:
        originals, asked = draft.originals, (self.policy, self._sealed)
        self.read_texts(labels(draft.db))
        self.read_homes(home_folders(draft.db))
        for found in chain(
            runner.map(partial(workers.search_texts, *asked), originals.texts()),
            runner.map(partial(workers.search_calls, *asked), originals.calls()),
        ):
            self._add(found)
        for found, holders in runner.map(partial(workers.search_records, *asked), originals.records()):
            self._add(found)
            draft.withhold(holders)

    def read_homes(self, homes: set[str]) -> None:
        """A home folder can be where no rule expects one. This user's is always known."""
        if self.policy.keep_paths:
            return
        own = Path.home()
        if str(own) in homes and len(own.parts) > 2:
            self._add([Finding("user", "home path", own.name.encode(errors="replace"))])
        for home in sorted(each.encode(errors="replace") for each in homes | {str(own)}):
            if home.startswith(b"/") and home.count(b"/") > 1 and not find(home + b"/", homes=True):
                self._findings.homes.append(home)

    def redactor(self) -> Redactor:
        findings = self._findings
        findings.policy = structs.replace(self.policy, removed=tuple(self._removed))
        return Redactor(findings)

    def short_secrets(self) -> set[bytes]:
        """Those that are too short or common to be replaced everywhere, as they are and as JSON spells them."""
        short = {each for each in self._secrets if each.lower() not in self._findings.found}
        return short | {msgspec.json.encode(each.decode(errors="replace"))[1:-1] for each in short}

    def _add(self, found: Sequence[Finding]) -> None:
        for finding in found:
            if finding.rule == REMOVED_IN_REVIEW:
                self._removed[finding.value.decode(errors="replace")] = None
                continue
            self._findings.add([finding])
            if finding.kind == "secret" and not self._findings.is_allowed(finding):
                self._secrets.add(finding.value)
