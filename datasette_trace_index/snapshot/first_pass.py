"""Finding all that must go, under the owner's decisions, before anything is written."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from msgspec import structs

from ..index.publishing.draft import Draft
from ..index.publishing.labels import home_folders, labels, session_uuids
from ..index.publishing.originals import Call, Text
from . import workers
from .memory import Recipe, decisions
from .parallel import Runner
from .redaction.findings import REMOVED_IN_REVIEW, Finding, Findings, Policy, find
from .redaction.redactor import Redactor
from .redaction.setting import setting_of_label
from .redaction.shapes import UUID
from .sealed import Seals, digest_of


class Search:
    """`earlier` is the snapshot that is being updated. A review lists kept values too, so it keeps none."""

    def __init__(
        self, policy: Policy | None = None, earlier: Recipe | None = None, *, for_review: bool = False
    ) -> None:
        policy, decided = policy or Policy(), decisions().values()
        kept = {each.kept for each in decided if each.kept and not for_review}
        self.policy = structs.replace(policy, allowed=policy.allowed | kept)
        removed = [each.removed for each in decided if each.removed]
        self._sealed = Seals(removed + (earlier.secrets if earlier else []))
        self._earlier = earlier
        self._findings = Findings(self.policy)
        self._secrets: defaultdict[int, set[Finding]] = defaultdict(set)  # by Session
        self.to_detect: set[int] = set()  # Items in which it is not enough to replace the values found
        self.session_ids: set[str] = set()  # no secrets, even beside one
        self._removed: dict[bytes, str] = {}  # by the value in lower case

    def read_texts(self, texts: Iterable[str]) -> None:
        for label in texts:
            text, setting = label.encode(errors="replace"), setting_of_label(label)
            self.add(find(text, setting, homes=not self.policy.keep_paths) + self._sealed.find(text))

    def read_draft(self, draft: Draft, runner: Runner) -> None:
        originals, asked = draft.originals, (self.policy, self._sealed)
        self.session_ids = set(session_uuids(draft.db))
        self.read_texts(labels(draft.db))
        self.read_homes(home_folders(draft.db))
        self.read_originals(originals.texts(), originals.calls(), runner)
        for found, holders in runner.map(partial(workers.search_records, *asked), originals.records()):
            self.add(found)
            draft.withhold(holders)

    def read_originals(self, texts: Iterable[Text], calls: Iterable[Call], runner: Runner) -> None:
        asked = self.policy, self._sealed
        for batch in chain(
            runner.map(partial(workers.search_texts, *asked), texts),
            runner.map(partial(workers.search_calls, *asked), calls),
        ):
            for findings, session_ids, to_detect in batch:
                self.to_detect.update(to_detect)
                self.add(findings)
                for session_id in session_ids:
                    self._secrets[session_id].update(each for each in findings if each.kind == "secret")

    def read_homes(self, homes: set[str]) -> None:
        """A home folder can be where no rule expects one. This user's is always known."""
        if self.policy.keep_paths:
            return
        own = Path.home()
        if str(own) in homes and len(own.parts) > 2:
            self.add([Finding("user", "home path", own.name.encode(errors="replace"))])
        for home in sorted(each.encode(errors="replace") for each in homes | {str(own)}):
            if home.startswith(b"/") and home.count(b"/") > 1 and not find(home + b"/", homes=True):
                self._findings.homes.append(home)

    def found(self) -> list[Finding]:
        """What is replaced wherever it occurs."""
        return [finding for finding, _ in self._with_removed().numbered()]

    def _with_removed(self) -> Findings:
        self._findings.policy = structs.replace(self.policy, removed=tuple(self._removed.values()))
        return self._findings

    def redactor(self) -> Redactor:
        findings = self._with_removed()
        if earlier := self._earlier:
            values = (finding.value.lower() for finding, _ in findings.numbered())
            findings.fixed = {value: n for value in values if (n := earlier.numbers.get(digest_of(value)))}
            findings.taken = earlier.highest
        return Redactor(findings)

    def short_secrets(self) -> dict[int, set[bytes]]:
        """Each Session's that are too short or common to be replaced everywhere."""
        findings = self._findings
        return {
            session_id: {
                each.value
                for each in secrets
                if not (each.value.lower() in findings.found or findings.is_allowed(each))
            }
            for session_id, secrets in self._secrets.items()
            if secrets
        }

    def add(self, found: Sequence[Finding]) -> None:
        for finding in found:
            if finding.rule == REMOVED_IN_REVIEW:
                self._removed.setdefault(finding.value.lower(), finding.value.decode(errors="replace"))
            elif not self._holds_a_session_id(finding):
                self._findings.add([finding])

    def _holds_a_session_id(self, finding: Finding) -> bool:
        """As a trace's file name does. A long part of a secret goes everywhere, and so would the id."""
        return not self.session_ids.isdisjoint(UUID.findall(finding.value.decode(errors="replace")))
