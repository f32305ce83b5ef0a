-- title: Which Session made this commit or pull request?
-- description: Each commit made with git and pull request opened with gh, newest first, with what it printed.
-- topic: Recall
-- param text: A commit's hash, part of its message, or a pull request's address.
WITH made AS (
    SELECT c.item_id, c.session_id, c.occurred_at, c.failed,
        (SELECT max(item_id) FROM timeline WHERE call_item_id = c.item_id) AS output_item_id
    FROM shell_commands c
    WHERE CASE
        WHEN c.program = 'git' THEN c.command || ' ' GLOB '*git commit *' OR c.command GLOB 'git -[Cc] * commit *'
        WHEN c.program = 'gh' THEN c.command GLOB '*gh pr create*'
        WHEN c.program IS NULL THEN c.command GLOB '*git commit *' OR c.command GLOB '*gh pr create*' END
        AND {{filters(c)}}
    GROUP BY c.item_id
), found AS (
    SELECT * FROM made WHERE NOT {{given(text)}} OR EXISTS (
        SELECT 1 FROM timeline WHERE item_id IN (made.item_id, made.output_item_id) AND (
            {{contains(text, text)}}
            -- Git prints only the start of a hash.
            OR (length(:text) > 7 AND :text NOT GLOB '*[^0-9a-f]*' AND instr(text, substr(:text, 1, 7)))))
    ORDER BY occurred_at DESC {{limit}}
)
SELECT {{time(f.occurred_at)}} AS time, s.name, {{text(f.item_id)}} AS command,
    {{text(f.output_item_id)}} AS output, f.failed, f.item_id, f.session_id, s.native_id
FROM found f JOIN sessions s USING (session_id) ORDER BY f.occurred_at DESC
