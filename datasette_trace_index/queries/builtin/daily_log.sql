-- title: What did I work on each day?
-- description: Your requests and their final answers, newest first, with nothing that came between.
-- topic: Recall
-- param day: One day, as 2026-03-01.
WITH found AS (
    SELECT t.item_id, t.session_id, t.loop_id, t.occurred_at FROM timeline t
    WHERE t.role = 'human.request' AND NOT t.inherited AND NOT t.abandoned
        AND {{filters(t)}}
        AND iif(:day <> '', t.occurred_at >= {{day_start(day)}}
            AND t.occurred_at < {{day_end(day)}}, 1)
        AND t.session_id NOT IN (SELECT session_id FROM sessions WHERE housekeeping)
    ORDER BY t.occurred_at DESC {{limit}}
)
SELECT {{time(f.occurred_at)}} AS time, s.project,
    {{text(f.item_id)}} AS request,
    {{text(l.answer_item_id)}} AS answer, f.item_id, f.session_id
FROM found f JOIN sessions s USING (session_id) LEFT JOIN loops l USING (loop_id)
ORDER BY f.occurred_at DESC
