-- title: What did I spend each day, week or month?
-- description: Estimated cost at list prices, by period. Calls with no known price add tokens but no cost.
-- topic: Cost
-- param period: day (the default), week (from Monday) or month.
-- param model: Part of a model's name.
SELECT CASE lower(ifnull(nullif(:period, ''), 'day'))
        WHEN 'day' THEN {{day(c.occurred_at)}}
        WHEN 'week' THEN {{week(c.occurred_at)}}
        WHEN 'month' THEN substr({{time(c.occurred_at)}}, 1, 7)
        ELSE {{fail('The parameter period must be day or week or month')}} END AS period,
    {{spend(c)}}
FROM model_calls c
WHERE {{contains(c.model_key || ' ' || c.model, model)}}
    AND {{filters(c)}}
GROUP BY 1 ORDER BY 1 DESC
