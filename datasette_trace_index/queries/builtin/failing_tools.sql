-- title: Which tools fail most, out of how many known outcomes?
-- description: Failures by tool. Exit code 1 from grep, diff, test and the like is benign, and counted apart. Some
--   Runtimes state only failures, so the percentage is of all calls and is a lower bound.
-- topic: Tools
-- param min_calls: The fewest calls to list. Default: 1.
WITH calls AS {{tool_calls}}
SELECT tool_name AS tool, {{failures}}
FROM calls GROUP BY tool_name HAVING count(*) >= {{number(min_calls, 1)}} ORDER BY failures DESC, calls DESC
