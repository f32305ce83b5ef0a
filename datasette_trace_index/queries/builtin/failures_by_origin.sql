-- title: Whose tool calls fail most?
-- description: Failed tool calls by person or machine, counted as in failing_tools. A high share at one origin
--   often means a missing program or permission there.
-- topic: Tools
WITH calls AS (
    SELECT t.session_id, t.item_id, t.occurred_at,
        (SELECT failed FROM timeline WHERE call_item_id = t.item_id AND failed IS NOT NULL
         ORDER BY position DESC LIMIT 1) AS failed,
        EXISTS (SELECT 1 FROM shell_commands WHERE item_id = t.item_id AND benign) AS benign
    FROM timeline t
    WHERE t.role IN ('agent.tool_call', 'agent.tool_call.shell') AND NOT t.inherited AND {{filters(t)}}
    GROUP BY t.item_id -- so that each subquery runs once
)
SELECT s.origin, {{failures}}
FROM calls CROSS JOIN sessions s USING (session_id) GROUP BY s.origin ORDER BY failures DESC, calls DESC
