"""Texts in their settings, and redacting them."""

import json

from datasette_trace_index.snapshot.redaction.findings import Findings, Policy, find
from datasette_trace_index.snapshot.redaction.redactor import Redactor
from datasette_trace_index.snapshot.redaction.setting import NO_SETTING, Setting, setting_of_reply


def redactor_for(*texts, setting=NO_SETTING, **policy):
    findings = Findings(Policy(**policy))
    for text in texts:
        findings.add(find(text.encode(), setting, homes=not findings.policy.keep_paths))
    return Redactor(findings)


def redacted(text, *others, setting=NO_SETTING, **policy):
    return redactor_for(*others, text, setting=setting, **policy).text(text.encode(), setting).decode()


def file(path, text):
    numbered = "\n".join(f"{number:6}→{line}" for number, line in enumerate(text.split("\n"), 1))
    return numbered, Setting("tool.output", "Read", path=path)


def output(command, text):
    return text, Setting("tool.output", "Bash", command)


def command(text):
    return text, Setting("agent.tool_call.shell", "Bash", text)


def tool_output(tool, arguments, text):
    return text, Setting("tool.output", tool, arguments=json.dumps(arguments))


def person(text, question=""):
    return text, setting_of_reply("human.request", question)


def agent(text):
    return text, Setting("agent.final_answer")
