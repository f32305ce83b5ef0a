-- title: What was each subagent asked, what did it report, and what did it cost?
-- description: Subagents, newest first, each with its first task, its last answer and its own cost.
-- topic: Context
-- param session: The parent's native id, or its prefix.
WITH found AS (
    SELECT s.session_id, s.created_at, json_extract(s.delegated_from, '$.session_id') AS parent_session_id
    FROM sessions s
    WHERE s.delegated_from IS NOT NULL AND NOT s.housekeeping
        AND iif(:session <> '', parent_session_id IN {{named(session)}}, 1)
        AND {{session_filters(s)}}
    ORDER BY s.created_at DESC {{limit}}
), ends AS (
    SELECT *,
        (SELECT request_item_id FROM loops WHERE session_id = f.session_id AND NOT inherited
         AND request_item_id ORDER BY session_position) AS item_id,
        (SELECT answer_item_id FROM loops WHERE session_id = f.session_id AND NOT inherited
         AND answer_item_id ORDER BY session_position DESC) AS report_id
    FROM found f
)
SELECT {{time(f.created_at)}} AS time,
    {{text(f.item_id)}} AS task,
    {{text(f.report_id)}} AS report,
    {{spend(c)}},
    f.item_id, f.session_id, f.parent_session_id
FROM ends f LEFT JOIN model_calls c USING (session_id)
GROUP BY f.session_id ORDER BY f.created_at DESC
