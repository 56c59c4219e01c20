"""Refitted estimators: the sparse additive one, and any scikit-learn regressor."""

import pickle

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeRegressor

import contextual_agents
from agent_cases import loop
from contextual_agents import RegressorElimination, RegressorEpsilonGreedy
from contextual_bench import evaluate
from contextual_bench.episode import score
from contextual_envs import Feedback
from env_cases import make

RULES = pytest.mark.parametrize("rule", [RegressorElimination, RegressorEpsilonGreedy])
ADDITIVE = pytest.mark.xdist_group("additive-elimination")


class Broken(DummyRegressor):
    def predict(self, contexts):
        return np.array([np.nan])


@RULES
def test_estimates_are_the_fit_at_the_last_stage(rule):
    env, regressor = make("LinearTwoArm", covariates="uniform", horizon=200), LinearRegression()
    agent = contextual_agents.make(rule, env, 0, regressor=regressor, opening=5)
    _, infos = loop(env, agent)
    known = [item for info in infos for item in info["feedback"]][:129]
    for arm in (0, 1):
        x, y = np.transpose([(f.context[0], f.reward) for f in known if f.arm == arm])
        assert agent.estimates([0.3])[arm] == pytest.approx(np.polyval(np.polyfit(x, y, 1), 0.3))
    assert not hasattr(regressor, "coef_")


@RULES
def test_a_plugged_regressor_learns_under_delay(rule):
    settings = {"covariates": "uniform", "sigma": 0.1, "horizon": 600, "delay": "lossy"}
    params = {"regressor": LinearRegression(), "opening": 5}
    runs = evaluate("LinearTwoArm", rule, [0], settings, params)
    assert runs.regret[0] < 0.25 * 600 / 8  # uniform play loses E|x| / 4 = 1/8 a round


def test_a_random_regressor_follows_the_agents_seed_and_survives_pickling():
    env = make("SineSixArm", horizon=80)
    regressor = make_pipeline(StandardScaler(copy=False), ExtraTreeRegressor(max_depth=2))
    agent = contextual_agents.make(RegressorElimination, env, 1, regressor=regressor, opening=4)
    twin = contextual_agents.make(RegressorElimination, env, 1, regressor=regressor, opening=4)
    assert (loop(env, agent)[0] == loop(env, twin)[0]).all()
    assert (pickle.loads(pickle.dumps(agent)).estimates([1]) == twin.estimates([1])).all()


@pytest.mark.parametrize("regressor", [None, "forest", LinearRegression, LogisticRegression()])
def test_only_a_regressor_is_taken(regressor):
    with pytest.raises(TypeError, match="instance of a scikit-learn regressor"):
        contextual_agents.make(RegressorElimination, make("SineSixArm"), regressor=regressor)


def test_a_prediction_must_be_finite():
    env = make("SineSixArm", horizon=50)
    agent = contextual_agents.make(RegressorEpsilonGreedy, env, 0, regressor=Broken(), opening=1)
    with pytest.raises(ValueError, match="must predict finite means"):
        loop(env, agent)


@ADDITIVE
@pytest.mark.parametrize("dimension", [50, 1000])
def test_the_additive_model_finds_the_covariates_that_matter(dimension):
    env = make("SparseAdditive", dimension=dimension, horizon=1100)
    agent = contextual_agents.make("additive-elimination", env, 0)
    score(env, agent, 0)
    assert set(agent.rule.estimator.model.chosen) == set(env.unwrapped.relevant)


@ADDITIVE
def test_the_additive_model_recovers_a_sum_of_curves():
    env, rng = make("SparseAdditive", dimension=8, n_arms=1), np.random.default_rng(0)
    agent, contexts = contextual_agents.make("additive-elimination", env, 0), rng.random((600, 8))
    means = 100 + 4 * (contexts[:, 2] - 0.5) ** 2 - contexts[:, 5]
    agent.learn([Feedback(-1 - i, contexts[i], 0, means[i]) for i in range(550)])
    assert [agent.estimates(x)[0] for x in contexts[550:]] == pytest.approx(means[550:], abs=0.1)
