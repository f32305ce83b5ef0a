-- title: Where did the cache go cold, and at what price?
-- description: Calls after a pause that read less than half of their input from the cache, largest first.
-- topic: Context
-- param gap_minutes: The shortest pause. Default: 5.
-- param min_tokens: The fewest tokens sent afresh. Default: 10000.
WITH cold AS (
    SELECT c.*, c.occurred_at - (
        SELECT p.occurred_at FROM model_calls p
        WHERE p.session_id = c.session_id AND p.occurred_at <= c.occurred_at AND p.record_id <> c.record_id
        ORDER BY p.occurred_at DESC LIMIT 1) AS pause
    FROM model_calls c
    WHERE c.loop_id IS NOT NULL AND c.cached * 2 < c.input
        AND c.input - c.cached >= {{number(min_tokens, 10000)}}
        AND {{filters(c)}}
)
SELECT {{time(occurred_at)}} AS time, model, pause / 60000 AS pause_minutes, input - cached AS uncached_tokens,
    round(cost_usd, 4) AS cost_usd, {{request(cold.loop_id)}} AS item_id, session_id
FROM cold WHERE pause >= {{number(gap_minutes, 5)}} * 60000
ORDER BY uncached_tokens DESC {{limit}}
