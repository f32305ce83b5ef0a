-- title: What exactly was that command, and did it work?
-- description: Shell calls, newest first, each with its whole script and its outcome where one was stated.
-- topic: Recall
-- param program: A program's name, such as git.
-- param contains: Text that the command holds.
WITH found AS (
    SELECT c.item_id, c.session_id, c.occurred_at FROM shell_commands c
    WHERE iif(:program <> '', c.program = :program, 1) AND {{contains(c.command, contains)}}
        AND {{filters(c)}}
    GROUP BY c.item_id ORDER BY c.occurred_at DESC {{limit}}
)
SELECT {{time(f.occurred_at)}} AS time, t.text AS command, c.exit_code,
    c.failed AND NOT c.benign AS failed, c.duration_ms, f.item_id, f.session_id
FROM found f CROSS JOIN timeline t ON t.item_id = f.item_id
    CROSS JOIN shell_commands c ON c.item_id = f.item_id AND c.position = 0
ORDER BY f.occurred_at DESC
