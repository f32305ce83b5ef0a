-- title: What did each branch cost?
-- description: Estimated cost by the Git branch that each call was made on.
-- topic: Cost
-- param branch: Part of a branch's name, such as a ticket's number.
SELECT c.git_branch AS branch, {{spend(c)}}, count(DISTINCT c.session_id) AS sessions, min(s.project) AS project
FROM model_calls c CROSS JOIN sessions s USING (session_id)
WHERE {{contains(c.git_branch, branch)}}
    AND {{filters(c)}}
GROUP BY s.project_key, c.git_branch ORDER BY cost_usd DESC, calls DESC
