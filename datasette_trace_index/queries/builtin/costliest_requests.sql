-- title: Which single requests cost most?
-- description: Loops by their own cost. A subagent's task is a row of its own.
-- topic: Cost
-- param session: A native id or its prefix.
WITH totals AS (
    SELECT {{spend(c)}}, {{time(min(c.occurred_at))}} AS time, c.loop_id, c.session_id
    FROM model_calls c
    WHERE c.loop_id IS NOT NULL AND (NOT {{given(session)}} OR c.session_id IN {{named(session)}}) AND {{filters(c)}}
    GROUP BY c.loop_id ORDER BY cost_usd DESC, input DESC {{limit}}
)
SELECT {{text(f.item_id)}} AS request, f.*
FROM (SELECT *, {{request(totals.loop_id)}} AS item_id FROM totals) f ORDER BY cost_usd DESC, input DESC
