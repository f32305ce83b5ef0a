-- title: How many requests did I make each day?
-- description: Your requests by day, and the Sessions that they were made in.
-- topic: Habits
SELECT {{day(t.occurred_at)}} AS day, count(*) AS requests, count(DISTINCT t.session_id) AS sessions
FROM timeline t
WHERE t.role = 'human.request' AND NOT t.inherited
    AND {{filters(t)}}
    AND t.session_id NOT IN (SELECT session_id FROM sessions WHERE housekeeping)
GROUP BY day ORDER BY day DESC
