-- title: How do the models compare, side by side?
-- description: For each model, the Loops in which it wrote most: their cost, length, failed tool calls and
--   interruptions. Models are given different work, so a difference is a lead and not a verdict.
-- topic: Cost
WITH by_model AS (
    SELECT c.loop_id, c.session_id, c.model_key, sum(c.output) AS output, sum(c.cost_usd) AS cost_usd, count(*) AS calls
    FROM model_calls c
    WHERE c.loop_id IS NOT NULL
        AND {{filters(c)}}
    GROUP BY c.loop_id, c.model_key
), led AS (
    -- Beside max(), SQLite takes model_key from the row that has it.
    SELECT loop_id, session_id, model_key, max(output), sum(cost_usd) AS cost_usd, sum(calls) AS calls
    FROM by_model GROUP BY loop_id
), outcomes AS (
    SELECT led.*, count(t.item_id) AS outputs, total(t.failed AND NOT t.benign) AS failures
    FROM led LEFT JOIN timeline t ON t.loop_id = led.loop_id AND t.role = 'tool.output' AND NOT t.inherited
    GROUP BY led.loop_id
)
SELECT o.model_key AS model, count(*) AS loops, count(DISTINCT s.origin) AS origins,
    round(sum(o.cost_usd), 4) AS cost_usd, round(avg(o.cost_usd), 4) AS cost_per_loop_usd,
    round(avg(o.calls), 1) AS calls_per_loop,
    round(100.0 * sum(o.failures) / sum(o.outputs), 1) AS failed_tool_percent,
    round(100.0 * avg(json_extract(l."end", '$.outcome') IS 'interrupted'), 1) AS interrupted_percent
FROM outcomes o CROSS JOIN loops l USING (loop_id) CROSS JOIN sessions s ON s.session_id = o.session_id
GROUP BY o.model_key ORDER BY loops DESC, model
