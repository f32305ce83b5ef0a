-- title: Which requests took longest?
-- description: Loops by the clock time from their request to the agent's last step, waits for your approval included.
-- topic: Habits
WITH timed AS (
    SELECT l.request_item_id AS item_id, l.session_id, json_extract(l."end", '$.outcome') AS outcome, r.occurred_at,
        (SELECT occurred_at FROM timeline WHERE loop_id = l.loop_id AND role GLOB 'agent.*'
         ORDER BY item_id DESC LIMIT 1) - r.occurred_at AS milliseconds
    FROM loops l CROSS JOIN records r ON r.record_id = l.start_record_id WHERE NOT l.inherited
), found AS (
    SELECT * FROM timed t
    WHERE milliseconds > 0
        AND {{filters(t)}}
    ORDER BY milliseconds DESC {{limit}}
)
SELECT {{text(f.item_id)}} AS request, round(f.milliseconds / 60000.0, 1) AS minutes, f.outcome,
    {{time(f.occurred_at)}} AS time, f.item_id, f.session_id
FROM found f ORDER BY f.milliseconds DESC
