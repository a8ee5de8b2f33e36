"""Tries an environment out before it is trusted: does it repeat itself, does it draw, and how is it restored?"""

# ruff: noqa: B905 (Python 3.9 has no strict zip)
from __future__ import annotations

import contextlib
import functools
import math
import random
import struct
import sys
import tracemalloc
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.wrappers import TimeLimit
from ringfence_causes import check_api, refusal, resets_itself
from ringfence_make import about
from ringfence_mask import enforced_mask
from ringfence_mujoco import engine_cost
from ringfence_replay import SEED, Copy, keys
from ringfence_rounding import epsilon
from ringfence_snapshot import Snapshots, Unfaithful
from ringfence_spaces import has_continuous, leaf_values, leaves
from ringfence_wire import FLOAT32, INTEGER, Header, Numbers, alive, in_steps_of_root_two, nominal_cost

ROLLOUTS, STEPS = 4, 48
DEFAULT_HORIZON, LONGEST_SEARCHED = 200, 1000
LONGEST_COUNTED, COUNTING_TIME = 10_000, 5e8  # steps, and nominal nanoseconds
# Nanoseconds that a step costs at least, with this library loaded. Counting calls misses work done in C.
FLOORS = {"numpy": 4_000, "torch": 128_000, "jax": 128_000, "Box2D": 128_000}

LARGE_ARRAY, COST_PER_BYTE = 1 << 14, 0.25


class Rollout(NamedTuple):
    seed: int
    start: bytes
    actions: list[Numbers]
    outcomes: list[bytes]


def bits(values: Numbers) -> bytes:
    return struct.pack(f"{len(values)}d", *values)


GOING_ON = bits([0, 0])  # the end of an outcome that is neither terminated nor truncated


def draw_actions(copy: Copy, seed: int, count: int) -> list[Numbers]:
    """Return moves with random actions, each held for 1, 2, 4 or 8 steps according to the seed."""
    stream = random.Random(seed)
    held: list[Numbers] = []
    while len(held) < count:
        action = [
            stream.randint(int(low), int(high)) if kind == INTEGER else stream.uniform(low, high)
            for kind, (low, high) in zip(copy.action_layout["Kinds"], copy.ranges)
        ]
        held += [action] * (1 << seed % 4)
    return [[*action, seed * LONGEST_SEARCHED + t] for t, action in enumerate(held[:count])]


def follow(copy: Copy, actions: list[Numbers]) -> list[bytes]:
    """Step until the actions or the episode run out. An illegal action is replaced, also in the list."""
    outcomes = []
    with copy.watched():
        for t, action in alive(enumerate(actions)):
            if legal := [a for a, allowed in enumerate(copy.mask()) if allowed]:
                actions[t] = [action[0] if action[0] in legal else legal[int(action[0]) % len(legal)], action[1]]
            outcome = copy.step(actions[t])
            outcomes.append(bits(outcome))
            if any(outcome[-2:]):
                break
    return outcomes


def record(copy: Copy) -> list[Rollout]:
    rollouts = []
    for seed in range(ROLLOUTS):
        start = bits(copy.reset(seed))
        actions = draw_actions(copy, seed, int(min(STEPS, copy.limit)))
        outcomes = follow(copy, actions)
        rollouts.append(Rollout(seed, start, actions[: len(outcomes)], outcomes))
    return rollouts


def same_end(one: bytes, other: bytes) -> bool:
    """Report whether two outcomes both end an episode, and differ at most in their observations."""
    rest = len(bits([0, 0, 0]))  # the reward, terminated and truncated
    return len(one) > rest and one[-rest:] == other[-rest:] and not one.endswith(GOING_ON)


def check_seeded(recipe: Header, copy: Copy, rollouts: list[Rollout]) -> None:
    """Check that a seed fixes an episode, whatever came before it."""
    for rollout in reversed(rollouts):
        if bits(copy.reset(rollout.seed)) == rollout.start and follow(copy, rollout.actions) == rollout.outcomes:
            continue
        evidence = f"reset(seed={rollout.seed}) began two different episodes"
        held = vars(copy.env.unwrapped)
        if held.get("_np_random") is not None and held.get("_np_random_seed") != rollout.seed:
            raise refusal(f"it ignores its seed: {evidence}. Its reset must call super().reset(seed=seed)")
        if record(Copy(recipe)) == rollouts:
            raise refusal(
                f"it keeps something from one episode to the next: {evidence}. Its reset must clear all of that, "
                f"so leave out any wrapper with running statistics, such as NormalizeObservation"
            )
        raise refusal(
            f"it ignores its seed: {evidence}, also in a new instance. It must draw from self.np_random after "
            f"super().reset(seed=seed), and not from a clock, the operating system or a global counter"
        )


def draws(copy: Copy) -> bool:
    """Report whether outcomes vary with the keys. Drawing proves nothing, since noise can have a scale of 0."""
    ends_vary = False
    for seed in range(8 * ROLLOUTS if keys.drawing else 0):
        moves = draw_actions(copy, seed, int(min(STEPS, copy.limit)))
        first = follow(copy.replay(SEED.pack(seed)), moves)
        again = follow(copy.replay(SEED.pack(seed)), [[*move[:-1], move[-1] + (1 << 32)] for move in moves])
        if again != first and not (first[:-1] == again[:-1] and same_end(first[-1], again[-1])):
            return True
        ends_vary |= again != first
    if ends_vary:
        raise resets_itself("the last observation of an episode, and nothing else, is drawn at random")
    return False


def rounds_actions(copy: Copy, rollouts: list[Rollout]) -> bool:
    """Report whether the environment keeps no more of an action than a float32 holds."""
    return has_continuous(copy.env.action_space) and all(
        follow(copy.replay(SEED.pack(r.seed)), np.array(r.actions, np.float32).tolist()) == r.outcomes for r in rollouts
    )


def independent(one: Copy, other: Copy, rollouts: list[Rollout]) -> bool:
    """Report whether two copies can take turns without disturbing each other."""
    pairs = [(one, rollouts[0]), (other, rollouts[1])]
    starts = [bits(copy.reset(rollout.seed)) == rollout.start for copy, rollout in pairs]
    turns = range(min(len(rollout.actions) for _, rollout in pairs))
    return all(starts) and all(
        follow(c, r.actions[t : t + 1]) == r.outcomes[t : t + 1] for t in turns for c, r in pairs
    )


def check_snapshots(recipe: Header, rollouts: list[Rollout]) -> list[str]:
    """Restore states of one fresh copy into another, out of order. Return the large attributes that move."""
    moving: list[str] = []
    while True:
        source = Snapshots(Copy(recipe), moving)
        saved, moved = [], set[str]()
        for rollout in rollouts:
            source.copy.reset(rollout.seed)
            for t, action in enumerate(alive(rollout.actions)):
                saved.append((source.save(), rollout, t))
                if t & (t - 1) == 0:  # looking is slow, so only at 0 and the powers of two
                    moved.update(source.moved())
                source.copy.step(action)
            moved.update(source.moved())
        if not moved:
            break
        moving += sorted(moved)
    target = Snapshots(Copy(recipe), moving)
    random.Random(0).shuffle(saved)
    for snapshot, rollout, t in saved:
        end = t + (STEPS if t % 16 == 1 else 1)  # what is lost may take a while to show
        if follow(target.load(snapshot), rollout.actions[t:end]) != rollout.outcomes[t:end]:
            raise Unfaithful("a snapshot of its attributes loses part of its state")
    return moving


def time_limit(copy: Copy, rollouts: list[Rollout]) -> float:
    """Return the most steps that the TimeLimit wrappers allow. One under an action repeat counts faster than we do."""
    limit = copy.limit
    longest = max(rollouts, key=lambda rollout: len(rollout.actions))
    for clock in (vars(layer) for layer in copy.layers if isinstance(layer, TimeLimit)):
        copy.reset(longest.seed)
        counts = [clock["_elapsed_steps"]]
        for action in longest.actions[:-1] or longest.actions:  # an episode's last step may be a partial one
            copy.step(action)
            counts.append(clock["_elapsed_steps"])
        if (pace := min(np.diff(counts))) > 0:
            limit = min(limit, math.ceil(clock["_max_episode_steps"] / pace))
    return limit


def counters(copy: Copy, rollouts: list[Rollout]) -> dict[tuple[int, str], int]:
    """Return the whole numbers that every step changes alike, by layer and name, and by how much."""

    def read() -> dict[tuple[int, str], int]:
        held = ((i, name, x) for i, layer in enumerate(copy.layers) for name, x in vars(layer).items())
        return {(i, name): x for i, name, x in held if type(x) is int}

    changes = []
    for rollout in rollouts:
        copy.reset(rollout.seed)
        for action in alive(rollout.actions):
            before = read()
            copy.step(action)
            changes.append({(key, x - before[key]) for key, x in read().items() if before.get(key, x) != x})
    return dict(set.intersection(*changes))


def counted_end(copy: Copy, rollouts: list[Rollout], most: int) -> int:
    """Return the step at which the environment's own count ends an episode, or 0.

    Random play may never last that long, so the count is carried on from each episode to the next.
    """
    paces = counters(copy, rollouts)

    def play(seed: int, elapsed: int, steps: int) -> list[bytes]:
        copy.reset(seed)
        for (i, name), pace in paces.items():
            vars(copy.layers[i])[name] += pace * elapsed
        return follow(copy, draw_actions(copy, seed, steps))

    elapsed = 0
    with contextlib.suppress(Exception):  # no real episode begins so
        while paces and elapsed < most:
            elapsed += len(play(elapsed, elapsed, STEPS))
            if not any(play(seed, elapsed - 1, 1)[0].endswith(GOING_ON) for seed in range(ROLLOUTS)):
                return elapsed
    return 0


def horizon(recipe: Header, copy: Copy, rollouts: list[Rollout], cost: float) -> tuple[int, bool, str]:
    """Return the steps in an episode, whether the environment ends with them, and how that is known."""
    if (limit := time_limit(copy, rollouts)) < math.inf:
        return int(limit), True, "the time limit"
    longest, truncations = 0, []
    for seed in range(2 * ROLLOUTS):
        copy.reset(seed)
        outcomes = follow(copy, draw_actions(copy, seed, LONGEST_SEARCHED))
        longest = max(longest, len(outcomes))
        if outcomes[-1].endswith(bits([1])):
            truncations.append(len(outcomes))
        elif longest == LONGEST_SEARCHED:
            break
        # Leaving the bounds also truncates, but not at one step time after time.
        if truncations.count(longest) == ROLLOUTS - 1:
            return longest, True, "where it truncated the trial episodes"
    steps = max([DEFAULT_HORIZON, *truncations])
    # Good play might set the count back, so it never shortens the horizon, and nothing is ruled out beyond it.
    if (counted := counted_end(Copy(recipe), rollouts, int(min(LONGEST_COUNTED, COUNTING_TIME / cost)))) >= steps:
        return counted, False, "where its own count of steps ends an episode"
    return steps, False, "a default, as there is no time limit; the knob max_episode_steps sets one"


def first_copy(recipe: Header) -> tuple[Copy, list[Rollout]]:
    """Make a copy and record rollouts on it, with float32 or int actions if it refuses float64 or np.int64."""
    copy = Copy(recipe)
    if isinstance(copy.env.action_space, Discrete):
        recipe["mask"] = enforced_mask(copy.env)
        copy = Copy(recipe)
    try:
        return copy, record(copy)
    except Exception:
        check_api(copy.layers, copy.build(draw_actions(copy, 0, 1)[0][:-1]))
        recipe["narrow"] = True
        copy = Copy(recipe)
        return copy, record(copy)


def observation_epsilons(recipe: Header, copy: Copy) -> list[float]:
    """Return the machine epsilon of each component's narrow type, or 0."""
    least = epsilon(np.float32(0), *leaves(copy.env.action_space)) if recipe["rounds"] else 0.0
    space = copy.env.observation_space
    pairs = zip(leaves(space), leaf_values(space, copy.observation))
    return [max(least, epsilon(leaf, value)) for leaf, value in pairs for _ in range(math.prod(leaf.shape or ()))]


def array_cost(step: Callable[[], object]) -> float:
    """Return the nominal nanoseconds that a step spends on large arrays, from the memory that each line takes."""
    total = held = 0

    def count(*_event: object) -> Any:  # noqa: ANN401
        nonlocal total, held
        now, peak = tracemalloc.get_traced_memory()
        total += (peak - held) // LARGE_ARRAY * LARGE_ARRAY
        held = now
        tracemalloc.reset_peak()
        return count

    tracemalloc.start()
    sys.settrace(count)
    try:
        step()
    finally:
        sys.settrace(None)
        tracemalloc.stop()
    return total * COST_PER_BYTE


def step_cost(copy: Copy, action: Numbers) -> float:
    """Return the nanoseconds that a step is taken to cost, from counts and not from a clock."""
    floors = [floor for library, floor in FLOORS.items() if library in sys.modules]
    cost = 0.0
    for measure in (functools.partial(engine_cost, copy), array_cost, nominal_cost):
        copy.reset(0)
        cost += measure(lambda: copy.step(action))
    return in_steps_of_root_two(max(cost, *floors))


def examine(recipe: Header) -> Header:
    """Return what Go needs to know of the environment, and complete the recipe by which workers run it."""
    copy, rollouts = first_copy(recipe)
    check_seeded(recipe, copy, rollouts)
    is_noisy = draws(copy)
    recipe["rounds"] = rounds_actions(copy, rollouts)
    epsilons = [*observation_epsilons(recipe, copy), epsilon(copy.reward)]
    pairs = zip(copy.state_layout["Kinds"], epsilons)
    state = {**copy.state_layout, "Kinds": [FLOAT32 if narrow and kind != INTEGER else kind for kind, narrow in pairs]}
    cost = step_cost(copy, rollouts[0].actions[0])
    steps, truncates, reason = horizon(recipe, copy, rollouts, cost)

    recipe["independent"] = independent(copy, Copy(recipe), rollouts)
    if not recipe["independent"]:
        recipe["replay"] = "its instances share state"
    elif not recipe["replay"]:
        try:
            recipe["moving"] = check_snapshots(recipe, rollouts)
        except Unfaithful as error:
            recipe["replay"] = str(error)
        except Exception as error:
            recipe["replay"] = f"a restored snapshot raised {type(error).__name__}"
    return {
        "recipe": recipe,
        "about": about(copy.env),
        "signature": {"State": state, "Action": copy.action_layout, "Choices": len(copy.mask())},
        "actions": [{"low": low, "high": high} for low, high in copy.ranges],
        "horizon": steps,
        "horizon_reason": reason,
        "truncates": truncates,
        "inner_bounds": copy.bounds is not copy.env.action_space,
        "epsilon": epsilons,
        "cost": cost,
        "draws": is_noisy,
    }
