-- title: Which commands and tool calls were slowest?
-- description: By the duration that the Runtime stated, or else the time from call to output, which includes any wait
--   for your approval.
-- topic: Tools
-- param tool: Part of a tool's name.
WITH found AS (
    SELECT c.item_id, c.session_id, c.occurred_at, o.failed AND NOT o.benign AS failed,
        o.duration_ms IS NOT NULL AS is_stated,
        ifnull(o.duration_ms, o.occurred_at - c.occurred_at) AS milliseconds, c.tool_name
    FROM timeline o CROSS JOIN timeline c ON c.item_id = o.call_item_id
    WHERE o.role = 'tool.output' AND NOT o.inherited AND milliseconds > 0
        AND {{contains(c.tool_name, tool)}}
        AND {{filters(c)}}
    ORDER BY milliseconds DESC {{limit}}
)
SELECT {{text(f.item_id)}} AS call, round(f.milliseconds / 1000.0, 1) AS seconds, f.is_stated, f.failed,
    f.tool_name AS tool, {{time(f.occurred_at)}} AS time, f.item_id, f.session_id
FROM found f ORDER BY f.milliseconds DESC
