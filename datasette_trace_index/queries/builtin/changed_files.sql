-- title: Which files changed most often, or most recently?
-- description: Files that were written, edited or deleted, leaving out attempts that failed. Each row opens the last change.
-- topic: Files
-- param path_prefix: How the path begins, whole or from the Session's folder, such as src/.
-- param sort: often (the default) or recent.
SELECT f.resolved_path AS path, count(*) AS changes, count(DISTINCT f.session_id) AS sessions,
    {{time(max(f.occurred_at))}} AS last_changed, f.item_id, f.session_id
FROM file_touches f CROSS JOIN sessions s USING (session_id)
WHERE f.action <> 'read' AND f.failed IS NOT 1
    AND {{filters(f)}}
    AND iif(:path_prefix <> '', 1 IN (instr(f.resolved_path, {{typed_path(path_prefix)}}),
        instr(lower(f.resolved_path), lower(replace(s.working_directory || '/' || :path_prefix, char(92), '/')))), 1)
GROUP BY {{file(f)}} ORDER BY iif(:sort = 'recent', 0, count(*)) DESC, max(f.occurred_at) DESC {{limit}}
