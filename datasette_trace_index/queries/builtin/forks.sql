-- title: Which Sessions replay another's history?
-- description: Forks and resumes, newest first, with how many Items each inherited. Those count only for their owner.
-- topic: Evidence
WITH found AS (
    SELECT s.session_id, s.name, s.native_id, s.last_active_at, s.forked_from FROM sessions s
    WHERE (s.forked_from IS NOT NULL OR s.session_id IN (SELECT session_id FROM loops WHERE inherited))
        AND {{session_filters(s)}}
    ORDER BY s.last_active_at DESC {{limit}}
)
SELECT {{time(f.last_active_at)}} AS time, f.name,
    (SELECT count(*) FROM timeline WHERE session_id = f.session_id AND inherited) AS inherited_items,
    (SELECT count(*) FROM timeline WHERE session_id = f.session_id AND NOT inherited) AS own_items,
    f.session_id, f.native_id, json_extract(f.forked_from, '$.session_id') AS ancestor_session_id
FROM found f ORDER BY f.last_active_at DESC
