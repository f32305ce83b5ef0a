"""Made-up traces of Cline's two stores."""

import json

from tests.adapters.runtimes.opencode_samples import write_export as write_json
from tests.support import write_jsonl

START = 1_780_000_000_000
MAIN, TASK = f"{START}_abcde", str(START)
LOGIN = "login-token-of-cline"
EXTENSIONS = {"cline": "saoudrizwan.claude-dev", "roo": "rooveterinaryinc.roo-cline"}


def message(role, *blocks, **members):
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    return {"role": role, "content": content, **members}


def request(words):
    return message("user", f'<user_input mode="act">{words}</user_input>')


def reply(*blocks):
    metrics = {"inputTokens": 100, "outputTokens": 20, "cacheReadTokens": 30}
    return message("assistant", *blocks, metrics=metrics, modelInfo={"id": "big", "provider": "acme"})


def call(name, **arguments):
    return {"type": "tool_use", "id": "call_1", "name": name, "input": arguments}


def result(content):
    return message("user", {"type": "tool_result", "tool_use_id": "call_1", "content": content})


def write_session(data, *messages, id=MAIN, metadata=None, **manifest):
    """A subagent's id is `PARENT__NAME`."""
    top, _, subagent = id.partition("__")
    folder = data / "sessions" / top
    numbered = [{"id": f"{subagent}{n}", "ts": START + n * 1000} | each for n, each in enumerate(messages)]
    document = {
        "updated_at": "",
        "agent": "subagent" if subagent else "lead",
        "sessionId": id,
        "messages": numbered,
    }
    write_json(data / "settings" / "providers.json", {"apiKey": LOGIN})
    if not subagent:
        described = {"title": "Fruit", "git": {"branch": "main"}} | (metadata or {})
        write_json(
            folder / f"{id}.json", {"session_id": id, "cwd": "/shop", "metadata": described, **manifest}
        )
    return write_json(folder / f"{subagent or id}.messages.json", document)


def entry(second, kind, text, type="say", **members):
    said = text if isinstance(text, str) else json.dumps(text)
    return {"ts": START + second * 1000, "type": type, type: kind, "text": said, **members}


def asked(second, request, **members):
    said = {"request": request, "tokensIn": 70, "tokensOut": 20, "cacheReads": 30} | members
    return entry(second, "api_req_started", said)


_DIFF = "------- SEARCH\nfgi\n=======\nfig\n+++++++ REPLACE"
_ENVIRONMENT = "<environment_details>\n# Current Working Directory (/shop) Files\n</environment_details>"
_FEEDBACK = "The user has provided feedback on the results.\n<feedback>\nNow test\n</feedback>"
_FAILED = "Command failed with exit code 2.\nOutput:\n<task>no rule</task>"
SENT = [
    message("user", "<task>\nSpell it\n</task>", _ENVIRONMENT),
    message(
        "assistant",
        f"<thinking>Easy.</thinking>\n<replace_in_file>\n<path>a.txt</path>\n<diff>\n{_DIFF}\n</diff>\n</replace_in_file>",
    ),
    message("user", "[replace_in_file for 'a.txt'] Result:", "Saved."),
    message("assistant", "<attempt_completion>\n<result>\nSpelt.\n</result>\n</attempt_completion>"),
    message("user", "[attempt_completion] Result:", _FEEDBACK),
    message("assistant", call("execute_command", command="make test")),
    result(f"[execute_command for 'make test'] Result:\n{_FAILED}"),
    message("assistant", "It\n\n[Response interrupted by user]"),
]
SHOWN = [
    entry(0, "text", "Spell it"),
    asked(1, f"<task>\nSpell it\n</task>\n\n{_ENVIRONMENT}"),
    entry(2, "reasoning", "Easy."),
    entry(2, "tool", {"tool": "editedExistingFile", "path": "a.txt", "content": _DIFF}, "ask"),
    asked(3, "[replace_in_file for 'a.txt'] Result:\n\nSaved."),
    entry(4, "completion_result", "Spelt."),
    entry(4, "completion_result", "", "ask"),
    entry(5, "user_feedback", "Now test"),
    asked(5, f"[attempt_completion] Result:\n\n{_FEEDBACK}"),
    entry(6, "command", "make testREQ_APP", "ask"),
    asked(7, f"[execute_command for 'make test'] Result:\n\n{_FAILED}", cancelReason="user_cancelled"),
    entry(8, "text", "It\n\n[Response interrupted by user]"),
]


def write_task(folder, extension=EXTENSIONS["cline"], shown=SHOWN, sent=SENT):
    data = folder / "globalStorage" / extension
    write_json(data / "secrets.json", {"apiKey": LOGIN})
    write_json(data / "state" / "taskHistory.json", [{"id": TASK, "modelId": "big"}])
    for name, content in (("ui_messages.json", shown), ("api_conversation_history.json", sent)):
        if content:
            write_json(data / "tasks" / TASK / name, content)
    return data / "tasks"


def write_samples(folder):
    """Each file or store, with its Runtime."""
    turn = [
        request("List the fruit"),
        reply(call("run_commands", commands=["ls"])),
        result("fig"),
        reply("Listed."),
    ]
    printout = [each | {"ts": each["ts"] + 60_000} for each in SHOWN]
    return {
        write_session(folder / ".cline" / "data", *turn): "cline",
        write_jsonl(folder / "cline-printout.jsonl", printout): "cline",
        **{write_task(folder, extension): runtime for runtime, extension in EXTENSIONS.items()},
    }
