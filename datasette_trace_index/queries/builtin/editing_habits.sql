-- title: Did the agent's editing change after a date?
-- description: Reads per edit, edits of a file that the Session had not read or written, and whole-file rewrites of one
--   that it had. Reads by shell commands are not seen, so compare within one Runtime.
-- topic: Habits
-- param pivot_date: The first day of "after", as 2026-03-01. Empty compares months.
-- param model: Part of a model's name.
WITH touches AS (
    SELECT f.session_id, f.item_id, f.occurred_at, f.action,
        sum(f.action IN ('read', 'write')) OVER (
            PARTITION BY f.session_id, {{file(f)}}
            ORDER BY f.occurred_at, f.item_id ROWS UNBOUNDED PRECEDING
        ) > (f.action IN ('read', 'write')) AS is_known
    FROM file_touches f
)
SELECT CASE WHEN NOT {{given(pivot_date)}} THEN substr({{time(f.occurred_at)}}, 1, 7)
        WHEN f.occurred_at < {{day_start(pivot_date)}} THEN 'before' ELSE 'after' END AS period,
    round(1.0 * sum(action = 'read') / sum(action = 'edit'), 2) AS reads_per_edit,
    sum(action = 'read') AS reads, sum(action = 'edit') AS edits,
    sum(action = 'edit' AND NOT is_known) AS edits_without_read, sum(action = 'write' AND is_known) AS rewrites
FROM touches f
WHERE f.occurred_at IS NOT NULL
    AND {{filters(f)}}
    AND iif(:model <> '', EXISTS (
    SELECT 1 FROM timeline t CROSS JOIN loops l USING (loop_id)
    WHERE t.item_id = f.item_id AND instr(lower(json_extract(l.model, '$.id')), lower(:model))), 1)
GROUP BY period ORDER BY min(f.occurred_at)
