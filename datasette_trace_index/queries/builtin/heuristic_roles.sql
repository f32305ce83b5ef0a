-- title: Which classifications are only heuristic?
-- description: Items whose role rests on a text marker or a position, where a Runtime's update is likeliest to mislead.
--   Each row opens the latest.
-- topic: Evidence
WITH counted AS (
    SELECT t.session_id, t.role, count(*) AS items, sum(t.evidence_strength = 'heuristic') AS heuristic,
        max(iif(t.evidence_strength = 'heuristic', t.occurred_at, NULL)) AS occurred_at, t.item_id
    FROM timeline t
    WHERE NOT t.inherited
        AND {{filters(t)}}
    GROUP BY t.session_id, t.role
)
SELECT s.runtime || ' ' || c.role AS classification, sum(c.heuristic) AS heuristic, sum(c.items) AS items,
    {{time(max(c.occurred_at))}} AS latest, c.item_id, c.session_id
FROM counted c CROSS JOIN sessions s USING (session_id)
GROUP BY s.runtime, c.role HAVING sum(c.heuristic) > 0 ORDER BY heuristic DESC, classification
