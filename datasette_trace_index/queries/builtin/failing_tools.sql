-- title: Which tools fail most, out of how many known outcomes?
-- description: Failures by tool. Exit code 1 from grep, diff, test and the like is benign, and counted apart. Some
--   Runtimes state only failures, so the percentage is of all calls and is a lower bound.
-- topic: Tools
-- param min_calls: The fewest calls to list. Default: 1.
WITH calls AS (
    SELECT t.tool_name, t.item_id, t.occurred_at,
        (SELECT failed FROM timeline WHERE call_item_id = t.item_id AND failed IS NOT NULL
         ORDER BY position DESC LIMIT 1) AS failed,
        EXISTS (SELECT 1 FROM shell_commands WHERE item_id = t.item_id AND benign) AS benign
    FROM timeline t
    WHERE t.role IN ('agent.tool_call', 'agent.tool_call.shell') AND NOT t.inherited AND {{filters(t)}}
    GROUP BY t.item_id -- so that each subquery runs once
)
SELECT tool_name AS tool, {{failures}}
FROM calls GROUP BY tool_name HAVING count(*) >= {{number(min_calls, 1)}} ORDER BY failures DESC, calls DESC
