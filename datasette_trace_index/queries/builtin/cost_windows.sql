-- title: How much went in each five-hour window, and on what?
-- description: A window opens at the whole UTC hour of the first call after the last one closed. Give a runtime to
--   follow one plan's limits. Each row names the Session of its largest call.
-- topic: Cost
-- param hours: A window's length. Default: 5.
WITH RECURSIVE span(hours) AS (
    SELECT max(1, {{number(hours, 5)}})
), windows(hour) AS (
    SELECT -hours FROM span
    UNION ALL
    SELECT (SELECT n.occurred_at / 3600000 FROM model_calls n
            WHERE n.occurred_at >= (hour + hours) * 3600000 AND {{filters(n)}} ORDER BY n.occurred_at LIMIT 1)
    FROM windows, span WHERE hour IS NOT NULL
)
SELECT {{time(hour * 3600000)}} AS opened, {{spend(c)}}, count(DISTINCT c.session_id) AS sessions,
    max(ifnull(c.input, 0) + c.output) AS largest_call, c.session_id
FROM windows CROSS JOIN span CROSS JOIN model_calls c
WHERE c.occurred_at >= hour * 3600000 AND c.occurred_at < (hour + hours) * 3600000 AND {{filters(c)}}
GROUP BY hour ORDER BY hour DESC {{limit}}
