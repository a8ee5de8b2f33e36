"""Live models, worlds, planners and logs."""

import dataclasses
import functools
import math
import os
import threading
import types
import typing
from math import cos

import gymnasium as gym
import numpy as np
import pytest
import ringfence

DRAG = 0.9


def true_step(state, action):
    v = DRAG * state[1] + 0.1 * math.sin(action)
    return [state[0] + v, v]


def true_reward(state):
    return -abs(state[0] - 1)


WORLD = types.SimpleNamespace(
    HORIZON=20, ACTIONS=[(-1.0, 1.0)], START=[(-0.5, 0.5), 0.0], step=true_step, reward=true_reward
)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    path = tmp_path_factory.mktemp("world") / "world.py"
    path.write_text(
        "import math\nHORIZON, ACTIONS, START = 20, [(-1.0, 1.0)], [(-0.5, 0.5), 0.0]\n"
        "def step(s, a):\n v = 0.9 * s[1] + 0.1 * math.sin(a)\n return [s[0] + v, v]\n"
        "def reward(s): return -abs(s[0] - 1)"
    )
    return path


def scale(k):
    return lambda x: k * x


def closures(drag):
    slow, push = scale(drag), scale(0.1)  # one name, k, for two variables

    def step(state, action):
        v = slow(state[1]) + push(math.sin(action))
        return [state[0] + v, v], true_reward([state[0] + v]), False

    return step


def lambdas(drag):
    speed, _ = lambda s, a, k=[drag]: k[0] * s[1] + 0.1 * math.sin(a), lambda s, a: 0  # noqa: B006
    return {"step": lambda s, a: [s[0] + speed(s, a), speed(s, a)], "reward": true_reward}


@dataclasses.dataclass(frozen=True)
class Parameters:
    drag: float
    gain: np.ndarray


class Base:
    GOAL = 1

    def reward(self, state):
        return -abs(state[0] - self.GOAL)


class Fitted(Base):
    def __init__(self, drag):
        self.lock = threading.Lock()  # which no step uses, and no pickle could hold
        self.parameters = Parameters(drag, np.array([0.1]))

    @property
    def drag(self):
        return self.parameters.drag

    def step(self, state, action):
        v = self.drag * state[1] + self.parameters.gain[0] * math.sin(action)
        return [state[0] + v, v]


class Environment:
    def __init__(self, drag):
        self.drag = drag

    def set_state(self, state):
        self.x, self.v = state

    def is_done(self, x, limit):
        return x > limit

    def step(self, action):
        v = self.drag * self.v + 0.1 * math.sin(action)
        return [self.x + v, v], true_reward([self.x + v]), self.is_done(self.x, 99)


class Pickled(Environment):
    def step(self, action):
        return super().step(action)


class Point(typing.NamedTuple):
    x: float
    v: float


def named_tuples(drag):
    start = Point(drag, 0.0)

    def step(state, action):
        point = Point(*state)
        v = start.x * point.v + 0.1 * math.sin(action) + start.v
        return Point(point.x + v, v), true_reward([point.x + v]), False

    return step


def partial(drag):
    def step(state, action, *, drag):
        v = drag * state[1] + 0.1 * cos(action - math.pi / 2)
        return [state[0] + v, v], true_reward([state[0] + v]), False

    return functools.partial(step, drag=drag)


def without_source(drag):
    text = "lambda s, a: (n := [s[0] + (v := k * s[1] + 0.1 * m.sin(a)), v], -abs(n[0] - 1), False)"
    return eval(text, {"k": drag, "m": math})


def batched(drag):
    def step_batch(states, actions):
        v = drag * states[:, 1] + 0.1 * np.sin(actions)
        return np.stack([states[:, 0] + v, v], 1), -abs(states[:, 0] + v - 1), False

    return step_batch


COMPILED = [closures, lambdas, Fitted, Environment, named_tuples, partial]


@pytest.mark.parametrize("make", [*COMPILED, Pickled, without_source, batched])
def test_models_have_their_live_values(make, world):
    result = ringfence.gate(make(0.9), world, rollouts=20).check()
    assert (result.engine != "cpython") == (make in COMPILED), result.engine_note
    assert result.model.startswith("<live>/")
    assert not ringfence.gate(make(0.8), world, rollouts=20)


def test_a_live_world_is_proved_against(monkeypatch):
    model = closures(0.9)
    assert ringfence.audit(model, WORLD, planner="shooting").verdict == "exact"
    monkeypatch.setitem(globals(), "DRAG", 0.5)
    assert not ringfence.gate(model, WORLD)


def test_a_module_is_taken_as_it_runs_and_not_as_it_is_on_disk(tmp_path, load, world):
    path = tmp_path / "edited.py"
    path.write_text(world.read_text().replace("0.9", "DRAG") + "\nDRAG = 0.5")
    module = load(path)
    module.DRAG = 0.9
    path.write_text(path.read_text().replace("0.1", "0.2"))
    assert "has changed" in ringfence.gate(module, world, rollouts=20).check().engine_note


def test_a_crash_names_the_users_line(world):
    def step(state, action):
        return [1 / state[1], 0.0], 0.0, False

    line = step.__code__.co_firstlineno + 1
    assert f"<live>/step.py:{line}: ZeroDivisionError" in str(ringfence.gate(step, world))
    assert f"test_live.py:{line}: ZeroDivisionError" in str(ringfence.gate(pickled(step), world))


def pickled(function):
    return lambda state, action: vars() and function(state, action)


def test_live_models_are_trusted_and_files_beside_them_are_not(world, tmp_path, monkeypatch):
    monkeypatch.setenv("DRAG", "0.9")
    ringfence.gate(lambda s, a: closures(float(os.environ["DRAG"]))(s, a), world, rollouts=5).check()
    (tmp_path / "nosy.py").write_text("import os\nos.environ['DRAG']")
    with pytest.raises(ringfence.Error, match="confined"):
        ringfence.audit([Pickled(0.9), tmp_path / "nosy.py"], world)


def test_a_live_environment_keeps_its_wrappers_and_attributes(examples, load):
    model = load(examples / "gym/pendulum.py")
    env = gym.make("Pendulum-v1", max_episode_steps=10)
    assert ringfence.gate(model, env, rollouts=8).check().transitions == 80
    doubled = gym.wrappers.TransformReward(env, lambda reward: 2 * reward)
    assert ringfence.gate(model, doubled, rollouts=8).counterexamples[0].kind == "reward"
    env.unwrapped.g = 9.0
    assert not ringfence.gate(model, env, rollouts=8)


WALK = """
import gymnasium as gym, numpy as np
class Walk(gym.Env):
    observation_space, action_space = gym.spaces.Box(-99, 99, (1,), float), gym.spaces.Discrete(3)
    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.x = 0.0
        return np.array([self.x]), {}
    def step(self, action):
        self.x += action - 1
        return np.array([self.x]), 0.0, bool(self.x > 18), False, {}
"""


def test_an_environment_is_compiled_only_from_its_own_source(tmp_path, load):
    path = tmp_path / "walk.py"
    path.write_text(WALK)
    env = gym.wrappers.TimeLimit(load(path).Walk(), 20)

    def model(state, action):
        return state + action - 1, 0.0, state[0] + action - 1 > 18

    assert ringfence.gate(model, env, rollouts=8).check().world_engine != "cpython"
    path.write_text(WALK.replace("> 18", "> 19"))  # which no sample would show
    assert ringfence.gate(model, env, rollouts=8).check().world_engine == "cpython"


def test_a_network(world):
    torch = pytest.importorskip("torch")

    class Network(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.matrix = torch.nn.Parameter(torch.tensor([[1.0, 0.0], [0.9, 0.9], [0.1, 0.1]]))

        def step_batch(self, states, actions):
            after = torch.tensor(np.c_[states, np.sin(actions)], dtype=torch.float32) @ self.matrix
            return after, -(after[:, 0] - 1).abs(), torch.zeros(len(after), dtype=torch.bool)

    ringfence.gate(Network(), world, rollouts=100, workers=1).check()


def test_a_change_to_a_mujoco_environment_is_kept():
    pytest.importorskip("mujoco")
    env = gym.make("InvertedPendulum-v5")
    results = []
    for gravity in (-9.81, -1.0):
        env.unwrapped.model.opt.gravity[2] = gravity
        results.append(ringfence.gate(lambda s, a: (s, 1.0, False), env, rollouts=1).counterexamples[0].expected)
    assert results[0] != results[1]


def test_a_live_planner(world):
    actions = [-1.0, 0.0, 1.0]

    def greedy(model, state, rng):
        return max(actions, key=lambda action: model.step(state, action)[1])

    assert ringfence.play(closures(0.9), world, planner=greedy, episodes=2).returns.model > -20
    assert ringfence.gate(closures(0.5), world, policy=lambda model, state, rng: 0.0, rollouts=2).passed


def test_logs():
    rng = np.random.default_rng(0)
    states, actions = rng.normal(size=(50, 2)), rng.uniform(-1, 1, 50)
    after, rewards, _ = batched(0.9)(states, actions)
    arrays = {"state": states, "action": actions, "next_state": after, "reward": rewards}
    rows = [dict(zip(arrays, row)) for row in zip(*arrays.values())]
    lists = {name: column.tolist() for name, column in arrays.items()}
    for log in (arrays, rows, lists, types.SimpleNamespace(**arrays), iter(rows)):
        assert ringfence.gate(closures(0.9), log=log).check().transitions == 50
    assert not ringfence.gate(closures(0.8), log=arrays)
    with pytest.raises(ringfence.Error, match="needs names"):
        ringfence.gate(closures(0.9), log=list(zip(*arrays.values())))

    frame = pytest.importorskip("pandas").DataFrame(rows)
    ringfence.gate(closures(0.9), log=frame).check()
    frame = frame.rename(columns={"action": "push"}).assign(episode="first")
    ringfence.gate(closures(0.9), log=frame, columns={"action": "push"}).check()


def test_a_replay_buffer(examples):
    library = pytest.importorskip("stable_baselines3")
    agent = library.SAC("MlpPolicy", "Pendulum-v1", buffer_size=300, learning_starts=999)
    agent.learn(250)
    result = ringfence.gate(examples / "gym/pendulum.py", agent.get_env().envs[0], log=agent.replay_buffer)
    assert result.check().transitions == 250
    ringfence.gate(examples / "gym/pendulum.py", log=agent.replay_buffer).check()


def test_points():
    angles = np.linspace(0, 2 * np.pi, 60)
    assert ringfence.sense(points=np.c_[np.cos(angles), np.sin(angles)] * 5).holes == 1


@pytest.mark.parametrize("model", [3, object(), lambda state: state, gym.make("CartPole-v1")])
def test_what_is_no_model(model):
    with pytest.raises(ringfence.Error, match="is no model"):
        ringfence.gate(model, "ring")
