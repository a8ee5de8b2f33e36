"""Tries an environment out before it is trusted: does it repeat itself, does it draw, and how is it restored?"""

# ruff: noqa: B905 (Python 3.9 has no strict zip)
from __future__ import annotations

import functools
import math
import random
import sys
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from ringfence_causes import check_api, refusal, resets_itself
from ringfence_horizon import horizon
from ringfence_make import about
from ringfence_mask import enforced_mask
from ringfence_mujoco import engine_cost
from ringfence_replay import SEED, Copy, keys
from ringfence_rollout import GOING_ON, ROLLOUTS, STEPS, Rollout, bits, draw_actions, follow
from ringfence_rounding import epsilon
from ringfence_snapshot import Snapshots, Unfaithful
from ringfence_spaces import has_continuous, leaf_values, leaves
from ringfence_wire import FLOAT32, INTEGER, Header, Numbers, alive, in_steps_of_root_two, nominal_cost

# Nanoseconds that a step costs at least, with this library loaded. Counting calls misses work done in C.
FLOORS = {"numpy": 4_000, "torch": 128_000, "jax": 128_000, "Box2D": 128_000}

LARGE_ARRAY, COST_PER_BYTE = 1 << 14, 0.25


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
