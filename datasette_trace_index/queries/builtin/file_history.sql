-- title: Which Sessions read or changed this file, and on what request?
-- description: Each touch by a file or patch tool or a shell's here-document, newest first. Other commands are not seen.
-- topic: Files
-- param path: The path, or its ending, such as src/app.py.
-- param action: read, write, edit or delete; or change, for all but read.
WITH found AS (
    SELECT f.item_id, f.session_id, f.occurred_at, f.path, f.action, f.failed FROM file_touches f
    WHERE iif(:path <> '', {{ends_with(f, path)}}, 1)
        AND {{action(f)}}
        AND {{filters(f)}}
    ORDER BY f.occurred_at DESC {{limit}}
)
SELECT {{time(f.occurred_at)}} AS time, f.action, f.path, f.failed,
    {{text(l.request_item_id)}} AS request,
    f.item_id, f.session_id, s.native_id
FROM found f JOIN sessions s USING (session_id) CROSS JOIN timeline t USING (item_id) LEFT JOIN loops l USING (loop_id)
ORDER BY f.occurred_at DESC
