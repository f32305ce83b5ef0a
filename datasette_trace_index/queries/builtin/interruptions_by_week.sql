-- title: How often do I interrupt or steer, week by week?
-- description: Of the Loops begun each week outside subagents, the percentage that you stopped or steered.
-- topic: Habits
-- param model: Part of a model's name.
WITH begun AS (
    SELECT l.session_id, r.occurred_at, json_extract(l.model, '$.id') AS model_id,
        json_extract(l."end", '$.outcome') IS 'interrupted' AS interrupted,
        l.loop_id IN (SELECT ifnull(loop_id, 0) FROM timeline WHERE role = 'human.steering') AS steered
    FROM loops l CROSS JOIN records r ON r.record_id = l.start_record_id
    WHERE NOT l.inherited
        AND l.session_id IN (SELECT session_id FROM sessions WHERE delegated_from IS NULL AND NOT housekeeping)
)
SELECT {{week(b.occurred_at)}} AS week, round(100.0 * avg(interrupted OR steered), 1) AS percent,
    count(*) AS loops, sum(interrupted) AS interrupted, sum(steered) AS steered,
    group_concat(DISTINCT model_id) AS models
FROM begun b
WHERE {{contains(b.model_id, model)}}
    AND {{filters(b)}}
GROUP BY week ORDER BY week DESC
