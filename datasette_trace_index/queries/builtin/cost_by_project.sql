-- title: What did each project cost?
-- description: Estimated cost and tokens by project, with a repository's worktrees together.
-- topic: Cost
SELECT s.project, {{spend(c)}}, count(DISTINCT c.session_id) AS sessions
FROM model_calls c CROSS JOIN sessions s USING (session_id) WHERE {{filters(c)}}
GROUP BY s.project ORDER BY cost_usd DESC, calls DESC
