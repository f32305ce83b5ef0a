"""One declaration for each agent program."""

from . import claude, cline, codex, copilot, droid, gemini, opencode, pi, qwen

AGENTS = {
    agent.name: agent
    for agent in (
        claude.AGENT,
        codex.AGENT,
        gemini.AGENT,
        pi.AGENT,
        copilot.AGENT,
        qwen.AGENT,
        droid.AGENT,
        opencode.OPENCODE,
        opencode.OPENCODE_2,
        opencode.KILO,
        cline.AGENT,
    )
}
