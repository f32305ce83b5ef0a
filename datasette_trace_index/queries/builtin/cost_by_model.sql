-- title: What did each model cost, and which have no price?
-- description: Estimated cost and tokens by model. One with no known price has an empty cost.
-- topic: Cost
SELECT c.model_key AS model, {{spend(c)}}
FROM model_calls c
WHERE {{filters(c)}}
GROUP BY c.model_key ORDER BY cost_usd DESC, calls DESC
