-- title: Which tool outputs and injected texts take the most context?
-- description: The largest texts that tools and the Runtime put before the model, by estimated tokens.
-- topic: Context
-- param tool: Part of a tool's name, or of a role such as runtime.instructions.
-- param min_tokens: The smallest to list. Default: 1000.
WITH found AS (
    SELECT t.item_id, t.estimated_tokens FROM timeline t
    WHERE t.role IN ('tool.output', 'subagent.report', 'runtime.instructions', 'runtime.context')
        AND NOT t.inherited
        AND {{filters(t)}}
        AND t.estimated_tokens >= {{number(min_tokens, 1000)}}
        AND ({{contains(t.tool_name, tool)}} OR {{contains(t.role, tool)}})
    ORDER BY t.estimated_tokens DESC {{limit}}
)
SELECT ifnull(t.tool_name, t.role) AS source, f.estimated_tokens, {{time(t.occurred_at)}} AS time,
    {{text(t.call_item_id)}} AS call, {{excerpt(t.text)}} AS text, t.item_id, t.session_id
FROM found f CROSS JOIN timeline t USING (item_id) ORDER BY f.estimated_tokens DESC
