-- title: Whose tool calls fail most?
-- description: Failed tool calls by person or machine, counted as in failing_tools. A high share at one origin
--   often means a missing program or permission there.
-- topic: Tools
WITH calls AS {{tool_calls}}
SELECT s.origin, {{failures}}
FROM calls CROSS JOIN sessions s USING (session_id) GROUP BY s.origin ORDER BY failures DESC, calls DESC
