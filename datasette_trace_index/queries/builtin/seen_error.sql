-- title: Have I met this error before, and what ran next?
-- description: Tool outputs that hold these words, newest first, with the call that gave each and the call after it.
-- topic: Recall
-- param text: Words of the error, in any order. Empty gives the latest failures.
WITH hits AS (
    SELECT rowid AS item_id FROM item_search
    WHERE {{given(text)}} AND item_search.tool_text MATCH {{words(text)}}
    UNION ALL
    SELECT item_id FROM timeline
    WHERE NOT {{given(text)}} AND role = 'tool.output' AND failed AND NOT benign AND NOT inherited
), found AS (
    SELECT t.item_id, t.session_id, t.position, t.occurred_at, t.call_item_id, t.failed AND NOT t.benign AS failed
    FROM hits CROSS JOIN timeline t USING (item_id)
    WHERE t.role = 'tool.output'
        AND {{filters(t)}}
    ORDER BY t.occurred_at DESC {{limit}}
)
SELECT {{time(f.occurred_at)}} AS time,
    {{text(f.call_item_id)}} AS call, f.failed,
    (SELECT iif(start > 1, '…', '') || substr(text, start, 300) || iif(length(text) >= start + 300, '…', '')
     FROM (SELECT text, max(1, instr(lower(text), lower(ifnull(:text, ''))) - 80) AS start
           FROM timeline WHERE item_id = f.item_id)) AS output,
    (SELECT {{excerpt(n.text)}} FROM timeline n
     WHERE n.session_id = f.session_id AND n.position > f.position AND n.role GLOB 'agent.tool_call*'
     ORDER BY n.position LIMIT 1) AS next_call,
    f.item_id, f.session_id
FROM found f ORDER BY f.occurred_at DESC
