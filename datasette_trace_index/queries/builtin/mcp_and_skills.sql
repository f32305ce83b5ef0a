-- title: Which MCP servers and skills are used, and when last?
-- description: Calls of tools named mcp__SERVER__TOOL by server, and of a skill tool by skill. Each row opens the last.
-- topic: Tools
WITH used AS (
    SELECT t.item_id, t.session_id, t.occurred_at, iif(t.tool_name GLOB 'mcp__*', 'MCP server', 'skill') AS kind,
        CASE WHEN t.tool_name GLOB 'mcp__*'
            THEN substr(t.tool_name, 6, instr(substr(t.tool_name, 6) || '__', '__') - 1)
        WHEN json_valid(t.text)
            THEN coalesce(json_extract(t.text, '$.skill'), json_extract(t.text, '$.command'), json_extract(t.text, '$.name'))
        END AS name
    FROM timeline t
    WHERE t.role = 'agent.tool_call' AND NOT t.inherited
        AND {{filters(t)}}
        AND (t.tool_name GLOB 'mcp__*' OR '_' || lower(t.tool_name) GLOB '*_skill')
)
SELECT name, count(*) AS calls, kind, count(DISTINCT session_id) AS sessions,
    {{time(max(occurred_at))}} AS last_used, item_id, session_id
FROM used GROUP BY kind, name ORDER BY calls DESC, name
