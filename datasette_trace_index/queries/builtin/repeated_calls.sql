-- title: Where did the agent repeat one failing call, or poll in a loop?
-- description: The same tool with the same command or arguments, several times in one Loop. Each row opens the first.
-- topic: Tools
-- param min_repeats: The fewest calls to list. Default: 3.
WITH found AS (
    SELECT t.tool_name, count(*) AS repeats, json_group_array(t.item_id) AS ids, min(t.item_id) AS item_id,
        t.session_id, t.occurred_at
    FROM timeline t
    WHERE t.role IN ('agent.tool_call', 'agent.tool_call.shell') AND NOT t.inherited
        AND {{filters(t)}}
    GROUP BY t.session_id, t.loop_id, t.tool_name, ifnull(t.text, t.item_id)
    HAVING count(*) >= {{number(min_repeats, 3)}} ORDER BY repeats DESC, t.occurred_at DESC {{limit}}
)
SELECT {{text(f.item_id)}} AS call, f.repeats,
    (SELECT count(DISTINCT o.call_item_id) FROM json_each(f.ids) CROSS JOIN timeline o ON o.call_item_id = value
     WHERE o.failed AND NOT o.benign) AS failures,
    f.tool_name AS tool, {{time(f.occurred_at)}} AS time, f.item_id, f.session_id
FROM found f ORDER BY f.repeats DESC, f.occurred_at DESC
