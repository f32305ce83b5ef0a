-- title: Where did we discuss this, and what was concluded?
-- description: Sessions whose conversation holds these words, each with its last mention and the answer that followed.
-- topic: Recall
-- param text: Words, in any order. Empty gives each Session's last answer.
-- param exclude_session: A native id or its prefix, to leave out the Session that is asking.
WITH hits AS (
    SELECT rowid AS item_id FROM item_search
    WHERE {{given(text)}} AND item_search.text MATCH {{words(text)}}
    UNION ALL
    SELECT item_id FROM timeline WHERE NOT {{given(text)}} AND role = 'agent.final_answer' AND NOT inherited
), found AS (
    SELECT t.session_id, t.item_id, t.loop_id, t.occurred_at, max(t.position), count(*) AS mentions
    FROM hits CROSS JOIN timeline t USING (item_id)
    WHERE t.role != 'runtime.notice' AND t.session_id NOT IN {{named(exclude_session)}}
        AND {{filters(t)}}
    GROUP BY t.session_id ORDER BY t.occurred_at DESC {{limit}}
)
SELECT {{time(f.occurred_at)}} AS time, s.name, f.mentions,
    {{text(f.item_id)}} AS last_mention,
    {{text(l.answer_item_id)}} AS conclusion, f.item_id, f.session_id, s.native_id
FROM found f JOIN sessions s USING (session_id) LEFT JOIN loops l USING (loop_id)
ORDER BY f.occurred_at DESC
