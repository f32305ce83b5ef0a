-- title: How much went in each five-hour window, and on what?
-- description: A window opens at the whole UTC hour of the first call after the last one closed. Give a runtime to
--   follow one plan's limits. Each row names the Session of its largest call.
-- topic: Cost
-- param hours: A window's length. Default: 5.
WITH RECURSIVE calls AS (
    SELECT occurred_at / 3600000 AS hour, session_id, input, cached, output, cost_usd, is_lower_bound
    FROM model_calls c
    WHERE {{filters(c)}}
), hours AS (
    SELECT hour, lead(hour) OVER (ORDER BY hour) AS next FROM calls GROUP BY hour
), windows(hour, opened) AS (
    SELECT min(hour), min(hour) FROM hours
    UNION ALL
    SELECT next, iif(next < opened + {{number(hours, 5)}}, opened, next) FROM windows JOIN hours USING (hour)
)
SELECT {{time(opened * 3600000)}} AS opened, {{spend(c)}}, count(DISTINCT c.session_id) AS sessions,
    max(ifnull(c.input, 0) + c.output) AS largest_call, c.session_id
FROM calls c JOIN windows w USING (hour)
GROUP BY w.opened ORDER BY w.opened DESC {{limit}}
