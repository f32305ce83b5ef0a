-- title: What did each person or machine cost?
-- description: Estimated cost and tokens by origin. A Session that came from several counts for one of them.
-- topic: Cost
SELECT s.origin, {{spend(c)}}, count(DISTINCT c.session_id) AS sessions, count(DISTINCT s.project_key) AS projects
FROM model_calls c CROSS JOIN sessions s USING (session_id)
WHERE {{filters(c)}}
GROUP BY s.origin ORDER BY cost_usd DESC, calls DESC
