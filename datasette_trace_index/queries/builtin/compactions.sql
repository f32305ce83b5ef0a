-- title: Which Sessions were compacted, and what did the summary keep?
-- description: Sessions by how often their context was replaced by a summary. Each row opens the last one.
-- topic: Context
-- param min_count: The fewest compactions to list. Default: 1.
WITH found AS (
    SELECT t.session_id, count(*) AS compactions, max(t.position), t.item_id, t.occurred_at FROM timeline t
    WHERE t.role = 'runtime.compaction_summary' AND NOT t.inherited
        AND {{filters(t)}}
    GROUP BY +t.session_id HAVING count(*) >= {{number(min_count, 1)}}
    ORDER BY compactions DESC, t.occurred_at DESC {{limit}}
)
SELECT ifnull(s.name, s.native_id) AS name, f.compactions, {{time(f.occurred_at)}} AS time,
    {{text(f.item_id)}} AS last_summary, f.item_id, f.session_id
FROM found f JOIN sessions s USING (session_id) ORDER BY f.compactions DESC, f.occurred_at DESC
