-- title: How much active time went into each project?
-- description: Clock time between one Item and the next, pauses left out. Sessions that ran side by side count once.
-- topic: Habits
-- param idle_minutes: A longer gap is a pause. Default: 5.
WITH minutes AS (
    SELECT s.project, s.project_key, min(t.occurred_at) AS first, max(t.occurred_at) AS last
    FROM timeline t CROSS JOIN sessions s USING (session_id)
    WHERE NOT t.inherited AND t.occurred_at IS NOT NULL
        AND {{filters(t)}}
    GROUP BY t.occurred_at / 60000, s.project_key
), gaps AS (
    SELECT *, first - lag(last) OVER (PARTITION BY project_key ORDER BY first) AS gap FROM minutes
)
SELECT min(project) AS project,
    round(sum(last - first + iif(gap <= max(1, {{number(idle_minutes, 5)}}) * 60000, gap, 0)) / 60000.0, 1) AS minutes,
    {{day(min(first))}} AS first_day, {{day(max(last))}} AS last_day, project_key
FROM gaps GROUP BY project_key ORDER BY 2 DESC
