-- title: Which tools are used, and when last?
-- description: Calls by tool, MCP tools among them. Each row opens the last call.
-- topic: Tools
-- param name_prefix: How the tool's name begins, such as mcp__.
SELECT t.tool_name AS tool, count(*) AS calls, count(DISTINCT t.session_id) AS sessions,
    {{time(max(t.occurred_at))}} AS last_used, t.item_id, t.session_id
FROM timeline t
WHERE t.role IN ('agent.tool_call', 'agent.tool_call.shell') AND NOT t.inherited
    AND {{filters(t)}}
    AND iif(:name_prefix <> '', instr(lower(t.tool_name), lower(:name_prefix)) = 1, 1)
GROUP BY t.tool_name ORDER BY calls DESC, tool
