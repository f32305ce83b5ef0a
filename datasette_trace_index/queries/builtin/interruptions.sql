-- title: Where did I interrupt or steer, and with what words?
-- description: What you typed while the agent worked, and the request that followed each Loop that you stopped.
-- topic: Habits
-- param model: Part of a model's name.
WITH events AS (
    SELECT 'steered' AS kind, item_id, item_id AS said_item_id, session_id, loop_id, occurred_at FROM timeline
    WHERE role = 'human.steering' AND NOT inherited
    UNION ALL
    SELECT 'interrupted', l.request_item_id, n.request_item_id, l.session_id, l.loop_id, r.occurred_at
    FROM loops l CROSS JOIN records r ON r.record_id = json_extract(l."end", '$.record_id')
        LEFT JOIN loops n ON n.session_id = l.session_id AND n.session_position = l.session_position + 1
    WHERE json_extract(l."end", '$.outcome') = 'interrupted' AND NOT l.inherited
        AND l.session_id IN (SELECT session_id FROM sessions WHERE delegated_from IS NULL)
), found AS (
    SELECT e.*, json_extract(l.model, '$.id') AS model_id FROM events e LEFT JOIN loops l USING (loop_id)
    WHERE {{contains(model_id, model)}}
        AND {{filters(e)}}
    ORDER BY e.occurred_at DESC {{limit}}
)
SELECT {{time(f.occurred_at)}} AS time, f.kind,
    {{text(f.said_item_id)}} AS words, f.model_id AS model,
    ifnull(f.said_item_id, f.item_id) AS item_id, f.session_id
FROM found f ORDER BY f.occurred_at DESC
