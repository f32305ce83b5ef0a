-- title: Which files changed most often, or most recently?
-- description: Files that were written, edited or deleted, leaving out attempts that failed. Each row opens the last change.
-- topic: Files
-- param path_prefix: How the path begins, whole or from the Session's folder, such as src/.
-- param sort: often (the default) or recent.
WITH changes AS (
    SELECT {{full_path(f, s)}} AS path, s.working_directory AS folder, f.item_id, f.session_id, f.occurred_at
    FROM file_touches f CROSS JOIN sessions s USING (session_id)
    WHERE f.action <> 'read' AND f.failed IS NOT 1 AND {{filters(f)}}
)
SELECT path, count(*) AS changes, count(DISTINCT session_id) AS sessions,
    {{time(max(occurred_at))}} AS last_changed, item_id, session_id
FROM changes WHERE NOT {{given(path_prefix)}} OR 1 IN (
    instr(path, replace(:path_prefix, '\', '/')), instr(path, replace(folder || '/' || :path_prefix, '\', '/')))
GROUP BY path ORDER BY iif(:sort = 'recent', 0, count(*)) DESC, last_changed DESC {{limit}}
