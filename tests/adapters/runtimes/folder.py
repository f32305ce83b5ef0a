"""A folder of traces with its own index, for Runtimes whose layout carries meaning."""

from tests.support import Index, jsonl


class Folder(Index):
    def __init__(self, tmp_path):
        super().__init__(tmp_path / "traces.db")
        self.root = tmp_path / "traces"

    def write(self, name, content):
        """`content` is text, or a list of Records."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else jsonl(content))
        return path

    def build(self):
        return super().build(self.root)

    def tuples(self, sql):
        return [tuple(row.values()) for row in self.rows(sql)]

    def outcomes(self):
        return [loop["end"] and loop["end"]["outcome"] for loop in self.loops()]

    def witnessed(self):
        """Each Item's role, its text unless it is a call, and how many Records it cites."""
        return [
            (item["role"], None if "tool_call" in item["role"] else item["text"], len(item["positions"]))
            for item in self.items()
        ]

    def values(self, role):
        return [item["value"] for item in self.items() if item["role"] == role]


# In the order of the known answers that come with the real traces.
FIGURES = """
    SELECT (SELECT count(*) FROM sessions) AS sessions, (SELECT count(delegated_from) FROM sessions) AS subagents,
           (SELECT count(*) FROM timeline WHERE role = 'human.request') AS requests,
           (SELECT count(*) FROM timeline JOIN sessions USING (session_id) WHERE role LIKE 'agent.tool_call%'
               OR (role = 'agent.delegation' AND delegated_from IS NULL)) AS calls,
           sum(input), sum(cached), sum(output), sum(reasoning) FROM model_calls"""
