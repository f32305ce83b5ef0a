-- title: Which files were read or edited again and again in one Session?
-- description: Files that one Session kept returning to. Each row opens the last touch.
-- topic: Files
-- param action: read, write, edit or delete; or change, for all but read.
-- param min_count: The fewest touches to list. Default: 3.
SELECT f.resolved_path AS path, count(*) AS touches, sum(f.action = 'read') AS reads, sum(f.action <> 'read') AS changes,
    {{time(max(f.occurred_at))}} AS last_touched, f.item_id, f.session_id
FROM file_touches f
WHERE {{action(f)}}
    AND {{filters(f)}}
GROUP BY f.session_id, {{file(f)}} HAVING count(*) >= {{number(min_count, 3)}}
ORDER BY touches DESC, last_touched DESC {{limit}}
