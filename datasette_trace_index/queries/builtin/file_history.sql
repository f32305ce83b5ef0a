-- title: Which Sessions read or changed this file, and on what request?
-- description: Each touch by a file or patch tool, newest first. What a shell command did to a file is not seen.
-- topic: Files
-- param path: The path, or its ending, such as src/app.py.
-- param action: read, write, edit or delete; or change, for all but read.
WITH typed(ending) AS (
    SELECT '/' || replace(substr(:path, iif(:path GLOB '.[/\]*', 3, 1)), '\', '/')
), found AS (
    SELECT f.item_id, f.session_id, f.occurred_at, f.path, f.action, f.failed
    FROM typed CROSS JOIN file_touches f CROSS JOIN sessions s USING (session_id)
    WHERE (NOT {{given(path)}}
        OR substr('/' || {{full_path(f, s)}}, -length(typed.ending)) = typed.ending)
        AND {{action(f)}} AND {{filters(f)}}
    ORDER BY f.occurred_at DESC {{limit}}
)
SELECT {{time(f.occurred_at)}} AS time, f.action, f.path, f.failed, {{text(f.request_item_id)}} AS request,
    f.item_id, f.session_id, s.native_id
FROM (SELECT found.*, {{request(t.loop_id)}} AS request_item_id FROM found CROSS JOIN timeline t USING (item_id)) f
    JOIN sessions s USING (session_id)
ORDER BY f.occurred_at DESC
