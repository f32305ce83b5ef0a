-- title: Which Sessions stopped on a failure or an unanswered request?
-- description: Sessions whose last Loop did not complete, newest first, with that Loop's request.
-- topic: Recall
-- param outcome: failed, interrupted, or open for a Loop with no known end.
WITH last AS (
    SELECT s.session_id, s.native_id, s.name, s.last_active_at, l.request_item_id AS item_id,
        iif(l."end" IS NULL, 'open', json_extract(l."end", '$.outcome')) AS outcome
    FROM sessions s CROSS JOIN loops l ON l.loop_id = (
        SELECT loop_id FROM loops WHERE session_id = s.session_id ORDER BY session_position DESC LIMIT 1)
    WHERE NOT l.inherited AND NOT s.housekeeping AND s.delegated_from IS NULL
        AND {{session_filters(s)}}
), found AS (
    SELECT * FROM last
    WHERE CASE WHEN NOT {{given(outcome)}} THEN outcome <> 'completed'
        WHEN :outcome IN ('failed', 'interrupted', 'open') THEN outcome = :outcome
        ELSE {{fail('The parameter outcome must be failed or interrupted or open')}} END
    ORDER BY last_active_at DESC {{limit}}
)
SELECT {{time(f.last_active_at)}} AS time, f.outcome, f.name,
    {{text(f.item_id)}} AS request,
    f.item_id, f.session_id, f.native_id
FROM found f ORDER BY f.last_active_at DESC
