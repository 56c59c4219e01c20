"""Real stable-baselines3 models on the envs, the credited models and the two zoo agents."""

import random
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest

import contextual_agents
import contextual_envs
from contextual_bench.episode import score
from env_cases import make

stable_baselines3 = pytest.importorskip("stable_baselines3")

import torch  # noqa: E402
from stable_baselines3 import A2C, DQN, PPO  # noqa: E402
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize  # noqa: E402

from contextual_agents.sb3 import CreditedA2C, CreditedDQN, CreditedPPO  # noqa: E402

torch.set_num_threads(1)
ZOO = ["sb3-ppo", "sb3-dqn"]
PAIRS = [(PPO, CreditedPPO), (A2C, CreditedA2C), (DQN, CreditedDQN)]
CREDITED = [credited for _, credited in PAIRS]


def model_of(algorithm, env, **settings):
    if issubclass(algorithm, PPO):
        small = {"n_steps": 32, "batch_size": 32, "n_epochs": 2}
    elif issubclass(algorithm, DQN):
        small = {"buffer_size": 2000, "learning_starts": 8, "train_freq": 8}
    else:
        small = {"n_steps": 16}
    return algorithm("MlpPolicy", env, seed=0, device="cpu", **small | settings)


def weights(model):
    return model.policy.parameters_to_vector()


def sides(**options):
    """Arm 0 pays x and arm 1 pays -x, with no noise."""
    return make(
        "Custom",
        means=lambda x: x * [1, -1],
        contexts=lambda rng, n: rng.uniform(-1, 1, (n, 1)),
        low=-1,
        high=1,
        sigma=0,
        **options,
    )


def earned(observations, actions):
    return observations.ravel() * (1 - 2 * actions.ravel())


@pytest.mark.parametrize("env_id", contextual_envs.ids())
@pytest.mark.parametrize("algorithm", [PPO, A2C, DQN])
def test_stock_models_train_from_every_id(algorithm, env_id):
    model = model_of(algorithm, env_id)
    before = weights(model)
    after = weights(model.learn(32))
    assert np.isfinite(after).all() and (after != before).any()


@pytest.mark.parametrize(("stock", "credited"), PAIRS)
def test_without_delay_a_credited_model_is_the_stock_one_with_no_discount(stock, credited):
    expected = weights(model_of(stock, sides(), gamma=0).learn(96))
    assert np.allclose(weights(model_of(credited, sides()).learn(96)), expected, atol=1e-5)


@pytest.mark.parametrize("algorithm", CREDITED)
def test_nothing_is_learnt_from_pending_decisions(algorithm):
    model = model_of(algorithm, sides(delay=1000))
    before = weights(model)
    assert np.array_equal(weights(model.learn(96)), before)


@pytest.mark.parametrize("normalised", [False, True])
def test_replay_holds_each_reward_with_its_own_decision_across_envs_and_episodes(normalised):
    delay = {"kind": "lost", "p": 0.3, "delay": {"kind": "geometric", "p": 0.2}}
    envs, arrivals = DummyVecEnv([lambda: sides(delay=delay, horizon=25)] * 3), []

    def count(step, _):
        arrivals.extend(item for info in step["infos"] for item in info["feedback"])
        return True

    model = model_of(CreditedDQN, VecNormalize(envs) if normalised else envs)
    model.learn(120, count).learn(120, count, reset_num_timesteps=False).learn(120, count)
    buffer, size = model.replay_buffer, model.replay_buffer.size()
    assert size == len(arrivals) // 3 > 50
    expected = earned(buffer.observations[:size], buffer.actions[:size])
    assert np.allclose(buffer.rewards[:size].ravel(), expected)


def test_decisions_are_credited_as_the_model_saw_them():
    env = gym.wrappers.RescaleObservation(sides(delay=3), np.float64(-5), np.float64(5))
    buffer = model_of(CreditedDQN, env).learn(40).replay_buffer
    expected = earned(buffer.observations[:37] / 5, buffer.actions[:37])
    assert buffer.size() == 37 and np.allclose(buffer.rewards[:37].ravel(), expected)


@pytest.mark.parametrize("algorithm", CREDITED)
def test_credited_models_learn_under_delay(algorithm):
    model = model_of(algorithm, sides(delay=20), learning_rate=0.003).learn(640)
    contexts = np.linspace(-1, 1, 100)[:, None]
    assert earned(contexts, model.predict(contexts)[0]).mean() > 0.4  # the best policy earns 0.5


@pytest.mark.parametrize(("stock", "credited"), PAIRS)
def test_a_saved_model_loads_as_either_class(stock, credited, tmp_path):
    model = model_of(credited, sides(delay=5)).learn(64)
    model.save(tmp_path / "model")
    assert np.array_equal(weights(stock.load(tmp_path / "model")), weights(model))
    resumed = credited.load(tmp_path / "model", sides(delay=5))
    assert (weights(resumed.learn(64, reset_num_timesteps=False)) != weights(model)).any()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: gym.make("CartPole-v1"), "gives no feedback"),
        (lambda: make("GoodArm"), "use a stock SB3 model"),
        (lambda: gym.wrappers.TransformReward(sides(), lambda r: 2 * r), "changes the rewards"),
    ],
)
def test_envs_that_cannot_be_credited_are_refused(build, message):
    with pytest.raises(ValueError, match=message):
        model_of(CreditedA2C, build()).learn(64)


@pytest.mark.parametrize("name", ZOO)
def test_agents_leave_global_state_alone(name):
    def state():
        numpy = np.random.get_state()  # noqa: NPY002
        generators = random.getstate(), numpy[1].tolist(), numpy[2:], torch.get_rng_state().tolist()
        return generators, torch.get_num_threads()

    torch.set_num_threads(2)
    before, env = state(), sides(horizon=300)
    score(env, contextual_agents.make(name, env, 0), 0)
    after = state()
    torch.set_num_threads(1)
    assert after == before


@pytest.mark.parametrize("name", ZOO)
def test_agents_act_on_what_torch_would_compute(name):
    env = sides(horizon=400, delay=20)
    agent = contextual_agents.make(name, env, 0)
    score(env, agent, 0)
    x = torch.tensor([[0.25]])
    if name == "sb3-ppo":
        expected = agent.model.policy.get_distribution(x).distribution.probs
        actual = agent.probabilities([0.25])
    else:
        expected, actual = agent.model.q_net(x), agent.outputs(np.array([0.25]))
    assert np.allclose(actual, expected.detach().numpy()[0], atol=1e-5)
    assert agent.probabilities([0.8])[0] > 0.6 > agent.probabilities([-0.8])[0]


@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1), (0, 1e-9)])
@pytest.mark.parametrize("name", ZOO)
def test_agents_learn_whatever_the_scale_of_rewards(name, offset, scale):
    env = gym.wrappers.TransformReward(sides(horizon=800), lambda r: offset + scale * r)
    env = contextual_envs.RebuildFeedback(env)
    regret = score(env, contextual_agents.make(name, env, 0), 0, at=[600, 800]).regret
    assert regret[1] - regret[0] < 25  # uniform play loses 100


def test_without_the_extra_the_zoo_imports_and_the_error_names_it():
    script = """
import sys, gymnasium, contextual_agents
assert not {"torch", "stable_baselines3", "pandas"} & set(sys.modules)
sys.modules["torch"] = None
contextual_agents.make("sb3-ppo", gymnasium.make("contextual_envs/SineSixArm-v0"))
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "ImportError: This needs stable-baselines3" in run.stderr
    assert ".[sb3]" in run.stderr
