-- title: Which Session made this commit or pull request?
-- description: Each commit and pull request that an agent made, newest first, with what its command printed.
-- topic: Recall
-- param text: A commit's hash, part of its message, or a pull request's address.
SELECT {{time(c.occurred_at)}} AS time, s.name, c.hash, c.subject, c.pull_request,
    {{text(c.item_id)}} AS command, {{excerpt(o.text)}} AS output, o.failed, c.item_id, c.session_id, s.native_id
FROM commits c CROSS JOIN sessions s USING (session_id) CROSS JOIN timeline t USING (item_id)
LEFT JOIN timeline o ON o.item_id = (SELECT max(item_id) FROM timeline WHERE call_item_id = c.item_id)
WHERE {{filters(c)}}
    AND ({{contains(t.text, text)}} OR {{contains(c.subject, text)}}
    OR {{contains(c.pull_request, text)}}
    -- Git prints only the start of a hash.
    OR 1 IN (instr(c.hash, lower(:text)), instr(lower(:text), c.hash)))
ORDER BY c.occurred_at DESC {{limit}}
