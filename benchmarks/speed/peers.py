"""Other libraries' learners behind one interface, with the hand-made features that suit them.

`prepare` turns a context into the library's own input. It is not timed, which favours the peers.
"""

import numpy as np
import vowpalwabbit
from coba.learners import LinUCBLearner
from mabwiser.mab import MAB, LearningPolicy
from river import bandit

import contextual_agents
from contextual_envs import Feedback


def features(kind, x):
    """From a context scaled to [0, 1]."""
    if kind == "linear":
        return np.append(1, 2 * x - 1)
    if kind == "raw":
        return x
    if kind == "cubic":
        return (2 * x - 1) ** np.arange(4)
    return np.exp(-(((x - np.linspace(-0.1, 1.1, 7)) / 0.35) ** 2) / 2)


class Peer:
    def __init__(self, env, seed, basis="linear", **settings):
        self.box, self.basis = env.observation_space, basis
        self.arms = list(range(env.action_space.n))
        self.build(seed, **settings)

    def prepare(self, context):
        x = (context - self.box.low) / (self.box.high - self.box.low)
        return self.encode(features(self.basis, x))

    def encode(self, values):
        return values.tolist()


class VowpalWabbit(Peer):
    def build(self, seed, options=""):
        self.model = vowpalwabbit.Workspace(f"--cb_explore {len(self.arms)} --quiet {options}")
        self.rng = np.random.default_rng(seed)

    def encode(self, values):
        text = " ".join(f"f{j}:{value:.5g}" for j, value in enumerate(values) if value)
        return f"| {text}", self.rng.random()

    def choose(self, prepared):
        text, left = prepared
        chances, arm = self.predict(text), 0
        while (left := left - chances[arm]) >= 0 and arm + 1 < len(chances):
            arm += 1
        self.chance = chances[arm]
        return arm

    def predict(self, text):
        return self.model.predict(text)

    def update(self, prepared, arm, reward):
        self.model.learn(f"{arm + 1}:{-reward}:{self.chance} {prepared[0]}")


class VowpalWabbitADF(VowpalWabbit):
    """With an example for each action: slower, but it can explore by SquareCB."""

    def build(self, seed, options=""):
        self.model = vowpalwabbit.Workspace(f"--cb_explore_adf -q sa --quiet {options}")
        self.rng, self.actions = np.random.default_rng(seed), [f"|a a{arm}" for arm in self.arms]

    def predict(self, text):
        return self.model.predict([f"shared |s{text[1:]}", *self.actions])

    def update(self, prepared, arm, reward):
        lines = [f"shared |s{prepared[0][1:]}", *self.actions]
        lines[arm + 1] = f"0:{-reward}:{self.chance} {lines[arm + 1]}"
        self.model.learn(lines)


class RiverLinUCB(Peer):
    def build(self, seed, **settings):
        self.model = bandit.LinUCBDisjoint(seed=seed, **settings)

    def encode(self, values):
        return dict(enumerate(values.tolist()))

    def choose(self, x):
        return self.model.pull(self.arms, context=x)

    def update(self, x, arm, reward):
        self.model.update(arm, x, reward)


class RiverUCB(Peer):
    def build(self, seed):
        self.model = bandit.UCB(delta=1, seed=seed)

    def choose(self, x):
        return self.model.pull(self.arms)

    def update(self, x, arm, reward):
        self.model.update(arm, reward)


class CobaLinUCB(Peer):
    def build(self, seed, alpha=1):
        self.model = LinUCBLearner(alpha, features=["ax"], seed=seed)
        self.actions = [tuple(row) for row in np.eye(len(self.arms), dtype=int).tolist()]

    def choose(self, x):
        action, self.chance = self.model.predict(x, self.actions)[:2]
        return action.index(1)

    def update(self, x, arm, reward):
        self.model.learn(x, self.actions[arm], reward, self.chance)


class MABWiserLinUCB(Peer):
    def build(self, seed, **settings):
        self.model = MAB(self.arms, LearningPolicy.LinUCB(**settings), seed=seed)
        self.rounds = 0

    def encode(self, values):
        return values[None]

    def choose(self, x):
        # It cannot predict before its first fit, so it starts with one pull of each arm.
        self.rounds += 1
        return self.rounds - 1 if self.rounds <= len(self.arms) else self.model.predict(x)

    def update(self, x, arm, reward):
        self.model.partial_fit([arm], [reward], x)


class Ours:
    """One of our agents from Python. Building each `Feedback` counts towards its time."""

    def __init__(self, env, seed, name):
        self.agent = contextual_agents.make(name, env, seed)
        self.choose, self.round = self.agent.act, 0

    def prepare(self, context):
        return context

    def update(self, context, arm, reward):
        self.agent.learn((Feedback(self.round, context, arm, reward),))
        self.round += 1
