"""Made-up chats of VS Code's Copilot Chat."""

import json

CHAT = "0b0b0b0b-0000-4000-8000-000000000001"
WORKSPACE = "Code/User/workspaceStorage/abc"
START = 1_780_000_000_000


def chat(*requests, **members):
    head = {"version": 3, "sessionId": CHAT, "creationDate": START, "responderUsername": "GitHub Copilot"}
    return head | {"requests": list(requests)} | members


def request(text, *parts, number=1, **members):
    return {
        "requestId": f"request_{number}",
        "timestamp": START + number * 1000,
        "message": {"text": text},
        "modelId": "copilot/gpt-5",
        "response": [{"value": part} if isinstance(part, str) else part for part in parts],
    } | members


def shown(tool, id="shown", **members):
    return {"kind": "toolInvocationSerialized", "toolId": tool, "toolCallId": id} | members


def terminal(command, exit_code):
    state = {"commandLine": {"original": command}, "terminalCommandState": {"exitCode": exit_code}}
    return shown("run_in_terminal", toolSpecificData={"kind": "terminal"} | state)


def finished(*calls, **metadata):
    """The members that a request gains at its end. Each call is a name, its arguments and its output."""
    made = [{"id": name, "name": name, "arguments": json.dumps(given)} for name, given, _ in calls]
    outputs = {name: {"content": [{"value": output}]} for name, _, output in calls}
    metadata |= {"toolCallRounds": [{"toolCalls": made}, {"toolCalls": []}], "toolCallResults": outputs}
    return {"result": {"metadata": metadata}, "modelState": {"value": 1}}


def transcript(*events):
    start = ("session.start", {"sessionId": CHAT, "vscodeVersion": "1.119.0"})
    return [{"type": kind, "data": data, "parentId": None} for kind, data in (start, *events)]


def write_samples(folder):
    document = chat(request("Go", "Done", **finished()))
    export = {name: document[name] for name in ("requests", "responderUsername")}
    files = {
        "chat.json": [document],
        "export.json": [export],
        "log.jsonl": [{"kind": 0, "v": document}, {"kind": 1, "k": ["customTitle"], "v": "Going"}],
        f"GitHub.copilot-chat/transcripts/{CHAT}.jsonl": transcript(("user.message", {"content": "Go"})),
    }
    for name, values in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("\n".join(map(json.dumps, values)))
    return {folder / name: "vscode" for name in files}
