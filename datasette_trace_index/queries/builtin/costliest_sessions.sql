-- title: Which Sessions cost most, subagents included?
-- description: Each top-level Session with the cost of all its subagents, and theirs, added in.
-- topic: Cost
WITH RECURSIVE child AS (
    SELECT session_id, json_extract(delegated_from, '$.session_id') AS parent_id FROM sessions
), chain(session_id, ancestor_id, parent_id) AS (
    SELECT session_id, session_id, parent_id FROM child
    UNION
    SELECT chain.session_id, s.session_id, json_extract(s.delegated_from, '$.session_id')
    FROM chain CROSS JOIN sessions s ON s.session_id = chain.parent_id
), totals AS (
    SELECT {{spend(c)}},
        round(total(iif(c.session_id = chain.ancestor_id, NULL, c.cost_usd)), 4) AS subagents_usd,
        chain.ancestor_id AS session_id
    FROM chain CROSS JOIN model_calls c USING (session_id)
    WHERE chain.parent_id IS NULL
        AND {{filters(c)}}
    GROUP BY chain.ancestor_id ORDER BY cost_usd DESC, input DESC {{limit}}
)
SELECT ifnull(s.name, s.native_id) AS name, totals.*, s.native_id
FROM totals JOIN sessions s USING (session_id) ORDER BY cost_usd DESC, input DESC
