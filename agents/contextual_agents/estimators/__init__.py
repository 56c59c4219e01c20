"""Estimators of each arm's mean. Any of them combines with any rule in `rules`.

An estimator is a `@compiled` NamedTuple, built by its `new`. `x` lies in the unit cube.

    add(x, arm, reward, clock)
    predict(x, means)      fills `means`, with NaN for an arm that has no data near x
    support(x, counts)     after `predict`: how many rewards each estimate is worth
    upkeep() -> estimator  in Python, once `add` has set `clock.upkeep`
"""
