-- title: What did each branch cost?
-- description: Estimated cost by the Git branch that each Session began on.
-- topic: Cost
-- param branch: Part of a branch's name, such as a ticket's number.
SELECT s.git_branch AS branch, {{spend(c)}}, count(DISTINCT c.session_id) AS sessions, s.project
FROM model_calls c CROSS JOIN sessions s USING (session_id)
WHERE {{contains(s.git_branch, branch)}} AND {{filters(c)}}
GROUP BY s.project, s.git_branch ORDER BY cost_usd DESC, calls DESC
