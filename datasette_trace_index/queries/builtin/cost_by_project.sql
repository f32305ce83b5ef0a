-- title: What did each project cost?
-- description: Estimated cost and tokens by project, with a repository's clones and worktrees together.
-- topic: Cost
SELECT min(s.project) AS project, {{spend(c)}}, count(DISTINCT c.session_id) AS sessions, s.project_key
FROM model_calls c CROSS JOIN sessions s USING (session_id)
WHERE {{filters(c)}}
GROUP BY s.project_key ORDER BY cost_usd DESC, calls DESC
