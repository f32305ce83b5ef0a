-- title: How did context grow in this Session, call by call?
-- description: The input of each model call in turn. A fall is a compaction or a rewind.
-- topic: Context
-- param session: A native id or its prefix. Empty takes the Session with the largest context.
SELECT row_number() OVER turn AS call, c.input, c.input - lag(c.input) OVER turn AS growth, c.cached, c.output,
    round(c.cost_usd, 4) AS cost_usd, {{time(c.occurred_at)}} AS time, c.model,
    {{request(c.loop_id)}} AS item_id, c.session_id
FROM model_calls c
WHERE c.loop_id IS NOT NULL
    AND {{during(c.occurred_at)}}
    AND c.session_id = (
    SELECT n.session_id FROM model_calls n
    WHERE n.loop_id IS NOT NULL AND n.input IS NOT NULL
        AND iif(:session <> '', n.session_id IN {{named(session)}}, 1)
        AND {{filters(n)}}
    ORDER BY n.input DESC LIMIT 1)
WINDOW turn AS (ORDER BY c.occurred_at, c.record_id) ORDER BY call
