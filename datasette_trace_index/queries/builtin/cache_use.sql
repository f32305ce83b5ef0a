-- title: What share of input came from the cache?
-- description: By model: the percentage of input that was read from the cache, and input tokens for each output token.
-- topic: Context
-- param min_calls: The fewest calls to list. Default: 1.
SELECT c.model_key AS model,
    round(100.0 * sum(c.cached) / sum(iif(c.cached IS NULL, NULL, c.input)), 1) AS cached_percent,
    round(1.0 * sum(c.input) / sum(c.output), 1) AS input_per_output, count(*) AS calls,
    sum(c.input) AS input, sum(c.cached) AS cached, sum(c.cache_write) AS cache_write, sum(c.output) AS output
FROM model_calls c
WHERE {{filters(c)}}
GROUP BY c.model_key HAVING count(*) >= {{number(min_calls, 1)}} AND sum(c.input) > 0 ORDER BY input DESC
