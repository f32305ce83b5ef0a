-- title: Which commands fail most, out of how many known outcomes?
-- description: Shell calls by the programs that they ran; a call that failed counts against each of them, but for cd, echo,
--   sudo and the like. Exit code 1 from grep, diff, test and the like is benign, and counted apart.
-- topic: Tools
-- param min_calls: The fewest calls to list. Default: 1.
WITH calls AS (
    SELECT c.program, c.item_id, c.occurred_at, c.failed, c.benign
    FROM shell_commands c
    WHERE ifnull(c.program, '') NOT IN (
        'cd', 'echo', 'printf', 'true', 'head', 'tail', 'sort', 'uniq', 'wc', 'tee', 'sudo', 'env', 'timeout', 'time')
        AND {{filters(c)}}
    GROUP BY c.item_id, c.program
)
SELECT ifnull(program, '(not parsed)') AS program, {{failures}}
FROM calls GROUP BY 1 HAVING count(*) >= {{number(min_calls, 1)}} ORDER BY failures DESC, calls DESC {{limit}}
