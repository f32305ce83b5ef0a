"""Compares the index of an agent's home folder with what the model served."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict, fields
from typing import Any

from datasette_trace_index import TraceIndex

from .agents.agent import Agent
from .model import Served
from .protocols.wire import Tokens
from .scenario import PROJECT, RECALL, SUBAGENT, Action, Edit, Overwrite, Shell, Turn, Write

Row = dict[str, Any]
# What is compared, what is right, and what the index says.
Check = tuple[str, object, object]


class Comparison:
    def __init__(self, agent: Agent, served: list[Served], index: TraceIndex) -> None:
        self._agent, self._served, self._index = agent, served, index
        self._compared = [figure.name for figure in fields(Tokens) if figure.name not in agent.unwritten]

    def differences(self) -> list[str]:
        return [
            f"{subject}: expected {expected}, found {found}"
            for subject, expected, found in self._checks()
            if expected != found
        ]

    def _checks(self) -> Iterator[Check]:
        status = self._index.status()
        yield (
            "Runtimes",
            [self._agent.runtime or self._agent.name],
            [row["runtime"] for row in status.runtimes],
        )
        yield "Record types that are not understood", [], status.not_understood
        yield "Damaged Records", [], status.damaged
        yield "Files that could not be read", [], status.failed

        turns = self._agent.turns
        loops = self._rows("SELECT * FROM loops WHERE NOT inherited")
        yield "Loops", len(turns), len(loops)
        sessions: dict[str, int] = {}
        for turn in turns:
            matches = [loop for loop in loops if self._is_for(loop, turn)]
            yield f"Loops for {turn.prompt!r}", 1, len(matches)
            for loop in matches[:1]:
                session = sessions.setdefault(turn.session, loop["session_id"])
                for subject, expected, found in [
                    ("Session", session, loop["session_id"]),
                    *self._loop(turn, loop),
                ]:
                    yield f"{subject} of {turn.prompt!r}", expected, found
        yield from self._sessions(sessions)
        yield from self._other_tokens(sessions)
        if {"first", RECALL.session} <= sessions.keys():
            yield from self._recalled(sessions["first"], sessions[RECALL.session])

    def _recalled(self, first: int, asking: int) -> Iterator[Check]:
        """Both have the word that was searched for, but the one that asks is left out."""
        sql = "SELECT text FROM timeline WHERE session_id = :asking AND role = 'tool.output'"
        answer = "".join(row["text"] or "" for row in self._rows(sql, {"asking": asking}))
        found = sorted(set(re.findall(r"Session ([\w-]+) · ", answer)))
        yield "Sessions that the MCP server found", [self._index.session(first).native_id], found
        left_out = sorted(set(re.findall(r"Your own Session, ([\w-]+),", answer)))
        yield "Sessions that it left out", [self._index.session(asking).native_id], left_out

    def _is_for(self, loop: Row, turn: Turn) -> bool:
        """The subagent's is the one that no person asked for: its own trace may hold its task encrypted."""
        return self._texts(loop, "human.request") == ([turn.prompt] if turn.start else [])

    def _loop(self, turn: Turn, loop: Row) -> Iterator[Check]:
        yield "Outcome", "completed", json.loads(loop["end"] or "{}").get("outcome")
        yield "Answer", [turn.answer], self._texts(loop, "agent.final_answer")
        actions = list(self._agent.tools.calls(turn))
        if turn.session == "parent":
            yield "Delegation", [SUBAGENT.prompt], self._texts(loop, "agent.delegation")
            yield "Report", [SUBAGENT.answer], self._texts(loop, "subagent.report")
        yield (
            "Commands",
            list(self._commands(actions)),
            self._values(
                """SELECT call.text, output.exit_code, output.failed
               FROM timeline call LEFT JOIN timeline output ON output.call_item_id = call.item_id
               WHERE call.loop_id = :loop_id AND call.role = 'agent.tool_call.shell' ORDER BY call.position""",
                loop,
            ),
        )
        yield (
            "Edits",
            list(self._edits(actions)),
            self._values(
                """SELECT resolved_path, added, removed, edits.failed
               FROM edits JOIN timeline USING (item_id) WHERE loop_id = :loop_id ORDER BY position""",
                loop,
            ),
        )
        if self._agent.counts_each_response:
            calls = self._rows("SELECT * FROM model_calls WHERE loop_id = :loop_id ORDER BY input", loop)
            responses = [each.tokens for each in self._served if each.prompt == turn.prompt]
            yield "Responses", len(actions) + 1, len(responses)
            asides = self._asides()
            found = [figures for call in calls if (figures := self._figures(call)) not in asides]
            yield "Tokens", [self._written(tokens) for tokens in responses], found

    def _commands(self, actions: list[Action]) -> Iterator[tuple[object, ...]]:
        """Each with its exit code, and whether it failed."""
        for action in actions:
            if isinstance(action, Shell):
                if f"exit code {action.exit_code}" in self._agent.unwritten:
                    yield action.command, None, 0
                else:
                    yield action.command, action.exit_code, int(action.exit_code != 0)

    def _edits(self, actions: list[Action]) -> Iterator[tuple[object, ...]]:
        """Each as a path, the lines added and removed, and whether it failed."""
        for action in actions:
            match action:
                case Write(path, content):
                    yield path, content.count("\n"), 0, 0
                case Edit(path):
                    yield path, 1, 1, 0
                case Overwrite(path, content, old_content):
                    removed = 0 if "overwritten lines" in self._agent.unwritten else old_content.count("\n")
                    yield path, content.count("\n"), removed, 0

    def _sessions(self, ids: dict[str, int]) -> Iterator[Check]:
        rows = self._rows(
            """SELECT session_id, working_directory,
                      json_extract(forked_from, '$.session_id') AS forked_from,
                      json_extract(delegated_from, '$.session_id') AS delegated_from
               FROM sessions WHERE NOT housekeeping ORDER BY session_id"""
        )
        yield "Sessions", sorted(ids.values()), [row["session_id"] for row in rows]
        by_id = {row["session_id"]: row for row in rows}
        for name, session_id in ids.items():
            row = by_id.get(session_id, {})
            yield f"Folder of the {name} Session", PROJECT, row.get("working_directory")
            if name == "fork":
                yield "Origin of the fork", ids.get("first"), row.get("forked_from")
            parent = ids.get("parent") if name == "subagent" else None
            yield f"Parent of the {name} Session", parent, row.get("delegated_from")

    def _other_tokens(self, ids: dict[str, int]) -> Iterator[Check]:
        """Those outside Loops: the totals of Sessions, or else calls that the agent made for itself."""
        calls = self._rows("SELECT * FROM model_calls WHERE loop_id IS NULL")
        if self._agent.counts_each_response:
            unserved = [call for call in map(self._figures, calls) if call not in self._asides()]
            yield "Model calls that were not served", [], unserved
            return
        for name, session_id in ids.items():
            prompts = [turn.prompt for turn in self._agent.turns if turn.session == name]
            responses = [self._written(each.tokens) for each in self._served if each.prompt in prompts]
            total = {figure: sum(each[figure] for each in responses) for figure in self._compared}
            found = [self._figures(call) for call in calls if call["session_id"] == session_id]
            yield f"Tokens of the {name} Session", [total], found

    def _asides(self) -> list[Row]:
        return [self._written(each.tokens) for each in self._served if each.prompt is None]

    def _written(self, tokens: Tokens) -> Row:
        """What the Runtime keeps of the counts that it was served."""
        dropped = tokens.reasoning if "reasoning in output" in self._agent.unwritten else 0
        return self._figures(asdict(tokens) | {"output": tokens.output - dropped})

    def _figures(self, call: Row) -> Row:
        return {name: call[name] for name in self._compared}

    def _texts(self, loop: Row, role: str) -> list[str]:
        sql = "SELECT text FROM timeline WHERE loop_id = :loop_id AND role = :role ORDER BY position"
        return [row["text"] or "" for row in self._rows(sql, loop | {"role": role})]

    def _values(self, sql: str, parameters: Row) -> list[tuple[object, ...]]:
        return [tuple(row.values()) for row in self._rows(sql, parameters)]

    def _rows(self, sql: str, parameters: Row | None = None) -> list[Row]:
        with self._index.reading() as db:
            cursor = db.execute(sql, parameters or {})
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor]
