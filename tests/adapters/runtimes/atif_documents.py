"""Made-up ATIF trajectories."""

RUN = "0a0a0a0a-0000-4000-8000-000000000001"
METRICS = {"prompt_tokens": 100, "completion_tokens": 10, "cached_tokens": 60}


def trajectory(*steps, **members):
    return {
        "schema_version": "ATIF-v1.7",
        "session_id": RUN,
        "agent": {"name": "bot", "version": "1", "model_name": "m"},
        "steps": [{"step_id": number} | step for number, step in enumerate(steps, 1)],
    } | members


def user(message, **members):
    return {"source": "user", "message": message} | members


def agent(message="", **members):
    return {"source": "agent", "message": message, "metrics": METRICS} | members


def using(name, arguments, **result):
    return agent(
        tool_calls=[{"tool_call_id": "c", "function_name": name, "arguments": arguments}],
        observation={"results": [result]},
    )
