"""Writes CartPole episodes that end both ways, as each library stores them, into a folder.

A file's name begins with its layout. Stable-Baselines3 fills its own buffers.
"""

import json
import sys
from pathlib import Path

import gymnasium as gym
import h5py
import numpy as np
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
from stable_baselines3 import DQN, SAC
from stable_baselines3.common.env_util import make_vec_env

out = Path(sys.argv[1])
LIMIT = 18


def play(seed):
    env, rng = gym.make("CartPole-v1", max_episode_steps=LIMIT), np.random.default_rng(seed)
    states, steps = [env.reset(seed=seed)[0]], []
    while not (steps and any(steps[-1][2:])):
        action = int(rng.integers(2))
        state, *outcome, _ = env.step(action)
        states.append(state)
        steps.append((action, *outcome))
    states = np.array(states)
    a, r, term, trunc = map(np.array, zip(*steps, strict=True))
    t = np.arange(len(a))
    return dict(
        all=states,
        s=states[:-1],
        n=states[1:],
        a=a,
        r=r,
        term=term,
        trunc=trunc,
        done=term | trunc,
        t=t,
        id=0 * t + seed,
    )


episodes = [play(seed) for seed in range(8)]
assert any(e["term"][-1] > e["trunc"][-1] for e in episodes) and any(e["term"][-1] < e["trunc"][-1] for e in episodes)
flat = {key: np.concatenate([e[key] for e in episodes]) for key in episodes[0]}


def pick(source, **names):
    return {name: source[key] for name, key in names.items()}


def lists(value):
    return {k: lists(v) for k, v in value.items()} if isinstance(value, dict) else np.asarray(value).tolist()


def rows(columns):
    columns = {k: rows(v) if isinstance(v, dict) else lists(v) for k, v in columns.items()}
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def jsonl(name, records):
    (out / name).write_text("".join(json.dumps(record) + "\n" for record in records))


def parquet(name, records, **options):
    (out / name).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(
        pa.Table.from_pylist(records), out / name, row_group_size=25, data_page_size=100, write_batch_size=7, **options
    )


def hdf5(name, arrays):
    (out / name).parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(out / name, "w") as file:
        file.update(arrays)


def rlds(e):
    index = np.arange(len(e["all"]))
    last = index == index[-1]
    return dict(
        observation=e["all"],
        action=np.append(e["a"], 0),
        reward=np.append(e["r"], 0),
        discount=1.0 * ~last,
        is_first=index == 0,
        is_last=last,
        is_terminal=last & e["term"][-1],
    )


jsonl("rlds-rows.jsonl", [row for e in episodes for row in rows(rlds(e))])
jsonl("rlds-steps.jsonl", [{"episode_id": i, "steps": rows(rlds(e))} for i, e in enumerate(episodes)])
jsonl("rlds-lists.jsonl", [{"steps": lists(rlds(e))} for e in episodes])
parquet("rlds-steps.parquet", [{"episode_id": f"e{i}", "steps": rows(rlds(e))} for i, e in enumerate(episodes)])

# TorchRL: one-hot actions, and a trailing axis of 1.
column = {key: flat[key][:, None] for key in ("r", "done", "term", "trunc")}
never = np.zeros_like(column["done"])
ted = dict(
    observation=flat["s"],
    action=np.eye(2, dtype=int)[flat["a"]],
    done=never,
    terminated=never,
    truncated=never,
    collector={"traj_ids": flat["id"]},
    next={"observation": flat["n"], **pick(column, reward="r", done="done", terminated="term", truncated="trunc")},
)
jsonl("torchrl.jsonl", rows(ted))
parquet("torchrl.parquet", rows(ted), compression="zstd", data_page_version="2.0")
keyed = {k: v for k, v in ted.items() if not isinstance(v, dict)}
keyed |= {str((k, inner)): v for k in ("next", "collector") for inner, v in ted[k].items()}
keyed["('collector', 'mask')"] = np.ones(len(never), bool)
pad = 3 * LIMIT - len(never) % 3
np.savez(
    out / "torchrl-padded",
    **{k: np.concatenate([v, 0 * v[:pad]]).reshape(3, -1, *v.shape[1:]) for k, v in keyed.items()},
)

for i, e in enumerate(episodes):
    frames = pick(e, action="a", episode_index="id", frame_index="t")
    frames |= {
        "observation.state": e["s"],
        "next.reward": e["r"],
        "next.done": e["done"],
        "next.truncated": e["trunc"],
        "next.success": e["trunc"],
        "observation.image": {"path": e["t"].astype(str)},
        "timestamp": e["t"] / 50,
    }
    parquet(f"lerobot/data/chunk-000/episode_{i:06}.parquet", rows(frames))
parquet("lerobot/meta/tasks.parquet", [{"task": "balance"}])

d4rl = pick(flat, observations="s", actions="a", rewards="r", terminals="term", timeouts="trunc")
np.savez(out / "d4rl", **d4rl)
hdf5(
    "d4rl.hdf5",
    {**d4rl, "next_observations": flat["n"], "infos/reward_ctrl": flat["r"], "metadata/algorithm": "random"},
)

hdf5(
    "d3rlpy-1.h5",
    {
        **pick(flat, observations="s", actions="a", rewards="r", terminals="term", episode_terminals="done"),
        "version": "1.0",
    },
)
second = {
    "columns": ["observations", "actions", "rewards", "terminated"],
    "num_episodes": len(episodes),
    "version": "2.1",
}
for i, e in enumerate(episodes):
    second |= {
        f"observations_{i}": e["s"],
        f"actions_{i}": e["a"][:, None],
        f"rewards_{i}": e["r"][:, None],
        f"terminated_{i}": e["term"][-1],
    }
hdf5("d3rlpy-2.h5", second)

minari = [pick(e, actions="a", rewards="r", terminations="term", truncations="trunc") for e in episodes]
jsonl(
    "minari.jsonl",
    [lists({"id": i, "observations": e["all"], **m}) for i, (e, m) in enumerate(zip(episodes, minari, strict=True))],
)
box = {"type": "Box", "dtype": "float32", "shape": [2]}
for storage in ("hdf5", "arrow", "parquet"):
    data = out / f"minari-{storage}" / "data"
    data.mkdir(parents=True)
    space = {"type": "Dict", "subspaces": {"cart": box, "pole": box}}  # the order of the components
    (data / "metadata.json").write_text(
        json.dumps(
            dict(
                data_format=storage,
                total_episodes=len(episodes),
                observation_space=json.dumps(space),
                action_space='{"type": "Discrete"}',
            )
        )
    )
    arrays = {}
    for i, (e, m) in enumerate(zip(episodes, minari, strict=True)):
        parts = {"pole": e["all"][:, 2:], "cart": e["all"][:, :2]}
        arrays |= {f"episode_{i}/{k}": v for k, v in m.items()} | {
            f"episode_{i}/observations/{k}": v for k, v in parts.items()
        }
        if storage != "hdf5":
            fixed = [pa.FixedSizeListArray.from_arrays(v.ravel(), 2) for v in parts.values()]
            table = pa.table(
                {
                    "observations": pa.StructArray.from_arrays(fixed, list(parts)),
                    **{k: np.pad(v, (0, 1)) for k, v in m.items()},
                }
            )
            pyarrow.dataset.write_dataset(table, data / str(i), format=storage)
    if storage == "hdf5":
        hdf5(data / "main_data.hdf5", arrays)

rllib = dict(obs="s", new_obs="n", actions="a", rewards="r", terminateds="term", truncateds="trunc", eps_id="id", t="t")
jsonl(
    "rllib.json",
    [{"type": "SampleBatch", **lists(pick(e, **rllib, prev_rewards="r", action_prob="r"))} for e in episodes],
)
parquet(
    "rllib.parquet", [{**row, "eps_id": f"{row['eps_id']}abc"} for row in rows(pick(flat, **rllib))], compression="gzip"
)
old = [
    {
        **lists(pick(e, obs="s", new_obs="n", actions="a", rewards="r", dones="done", eps_id="id")),
        "infos": [{"TimeLimit.truncated": True} if cut else {} for cut in e["trunc"] > e["term"]],
    }
    for e in episodes
]
jsonl("rllib-old.json", old)

np.savez(
    out / "mbrl-lib",
    trajectory_indices=[],
    **pick(flat, obs="s", next_obs="n", action="a", reward="r", terminated="term", truncated="trunc"),
)

plain = pick(flat, state="s", action="a", reward="r", next_state="n", terminated="term", truncated="trunc")
(out / "plain-columns.json").write_text(json.dumps(lists(plain), indent=1))
jsonl(
    "plain-episodes.jsonl",
    [rows(pick(e, state="s", action="a", reward="r", terminated="term", truncated="trunc")) for e in episodes],
)
parquet(
    "plain-episodes.parquet", [lists(pick(e, state="all", action="a", reward="r", terminated="term")) for e in episodes]
)
for digits in (".3f", ".4g", ".2e"):
    printed = np.vectorize(lambda v, digits=digits: float(format(v, digits)))
    jsonl(f"plain{digits}.jsonl", rows({**plain, "state": printed(flat["s"]), "next_state": printed(flat["n"])}))


def buffer(name, algorithm, env_id, envs, steps, **options):
    env = make_vec_env(lambda: gym.make(env_id, max_episode_steps=LIMIT), envs, seed=0)
    agent = algorithm("MlpPolicy", env, buffer_size=240, learning_starts=10**6, seed=0, device="cpu", **options)
    np.savez(out / name, **vars(agent.learn(steps).replay_buffer))


unhandled = {"replay_buffer_kwargs": {"handle_timeout_termination": False}}
buffer("stable-baselines3-unfilled", DQN, "CartPole-v1", 1, 200)
buffer("stable-baselines3-wrapped", DQN, "CartPole-v1", 3, 400)
buffer("stable-baselines3-no-timeouts", DQN, "CartPole-v1", 2, 200, **unhandled)
buffer("stable-baselines3-optimized", DQN, "CartPole-v1", 2, 400, optimize_memory_usage=True, **unhandled)
buffer("scaled", SAC, "Pendulum-v1", 2, 300)
