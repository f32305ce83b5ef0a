-- title: Which single requests cost most?
-- description: Loops by their own cost. A subagent's task is a row of its own.
-- topic: Cost
-- param session: A native id or its prefix.
WITH totals AS (
    SELECT {{spend(c)}}, {{time(min(c.occurred_at))}} AS time, c.loop_id, c.session_id
    FROM model_calls c
    WHERE c.loop_id IS NOT NULL AND iif(:session <> '', c.session_id IN {{named(session)}}, 1)
        AND {{filters(c)}}
    GROUP BY c.loop_id ORDER BY cost_usd DESC, input DESC {{limit}}
)
SELECT {{text(l.request_item_id)}} AS request, totals.*, l.request_item_id AS item_id
FROM totals CROSS JOIN loops l USING (loop_id) ORDER BY cost_usd DESC, input DESC
