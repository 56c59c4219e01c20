"""Every agent on degenerate problems: `python -m benchmarks.stress [ROUNDS [AGENT ...]]`."""

import sys

import gymnasium as gym
import numpy as np

import contextual_agents
from contextual_bench.episode import play

LEVELS = np.array([0.2, 0.4, 0.8])  # arm 0 is the worst


def _case(levels=LEVELS, scale=1.0, offset=0.0, contexts=None, **options):
    """The keywords of a regret problem and of a good-arm problem."""
    shared = {"sigma": 0.1 * scale} | options
    regret = {
        "means": lambda x: offset + scale * (levels + 0.1 * x[:, :1]),
        "contexts": contexts,
        "low": [0, 0],
        "high": [1, 1],
    }
    good_arm = {"means": offset + scale * levels, "thresholds": offset + scale * 0.6}
    return {"regret": regret | shared, "good-arm": good_arm | shared | {"epsilon": 0.005 * scale}}


CASES = {
    "constant contexts": _case(contexts=lambda rng, n: np.full((n, 2), 0.3)),
    "collinear contexts": _case(contexts=lambda rng, n: rng.random((n, 1)) * [1, 1]),
    "rewards of size 1e9": _case(scale=1e9),
    "rewards of 1e9 plus a little": _case(offset=1e9),
    "rewards of size 1e-9": _case(scale=1e-9),
    "identical arms": _case(levels=np.full(3, 0.6)),
    "identical arms and no noise": _case(levels=np.full(3, 0.6), sigma=0),
    "one arm": _case(levels=LEVELS[2:]),
    "no feedback": _case(delay={"kind": "lost", "p": 1}),
}


def fault(name, case, rounds):
    """What went wrong, or None. A crash is raised."""
    track = contextual_agents.agent_class(name).track
    env_name = "Custom" if track == "regret" else "GoodArm"
    env = gym.make(f"contextual_envs/{env_name}-v0", horizon=rounds, **CASES[case][track])
    # A greedy agent may settle on any one arm, so only arm 0 in seed after seed is a fault.
    for seed in range(8):
        agent, first, played = contextual_agents.make(name, env, seed), 0, 0
        for stretch in play(env, agent, seed):
            first, played = first + (stretch.arms == 0).sum(), played + len(stretch.arms)
        if stretch.correct is False:
            return "a wrong answer"
        if track == "regret" and (problem := _nonsense(agent, stretch)):
            return problem
        if first < 0.9 * played or env.n_arms == 1:
            return None
    return "fixation on arm 0"


def _nonsense(agent, stretch):
    context = stretch.contexts[-1]
    if hasattr(agent, "probabilities") and not np.isclose(agent.probabilities(context).sum(), 1):
        return "probabilities that do not sum to 1"
    if hasattr(agent, "estimates") and stretch.observed:
        estimates = agent.estimates(context)
        # NaN means no data, which an arm that has been given up may lack just here.
        if np.isinf(estimates).any() or np.isnan(estimates).all():
            return f"estimates of {estimates}"
    return None


if __name__ == "__main__":
    rounds, faults = int(sys.argv[1]) if sys.argv[1:] else 10**6, 0
    for name in sys.argv[2:] or contextual_agents.names():
        found = {case: fault(name, case, rounds) for case in CASES}
        found = {case: text for case, text in found.items() if text}
        print(f"{name}: {found or 'sound'}", flush=True)
        faults += len(found)
    sys.exit(faults > 0)
