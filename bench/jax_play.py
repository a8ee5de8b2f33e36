"""The work of `ringfence play blind`, by hand in JAX, as a peer to time it against.

Usage: jax_play.py {ring,shell,pendulum} EPISODES
Prints the best time of three, with compilation and the random draws left out, and the two mean returns.
"""

import json
import os
import random
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

import jax
import numpy as np
from jax import Array

CORES = len(os.sched_getaffinity(0))
jax.config.update("jax_num_cpu_devices", CORES)
jax.config.update("jax_enable_x64", True)
jnp = jax.numpy

Parts = list[Array]  # one array per component
HORIZON, CANDIDATES, BLOCKS, HOLD = 80, 200, 4, 10


@dataclass
class World:
    start: list[float]  # the half-width of each component's range
    actions: int
    force: Callable[[Parts], Parts]  # what depends on the action alone, computed once a block
    step: Callable[[Parts, Parts, bool], tuple[Parts, Array]]


def distance(position: Parts, x: float) -> Array:
    return jnp.sqrt((position[0] - x) ** 2 + sum(p * p for p in position[1:]))


def fenced_step(state: Parts, force: Parts, true: bool) -> tuple[Parts, Array]:
    n = len(force)
    velocity = [state[n + i] + (force[i] - 0.3 * state[n + i]) * 0.1 for i in range(n)]
    position = [state[i] + velocity[i] * 0.1 for i in range(n)]
    if true:
        radius = distance(position, 12.0)
        frozen = (radius >= 3.5) & (radius <= 5.0)
        position = [jnp.where(frozen, state[i], position[i]) for i in range(n)]
        velocity = [jnp.where(frozen, 0.0, v) for v in velocity]
    near, far = (1.0 + jnp.exp((distance(position, x) - 2.0) * 2.0) for x in (-6.0, 12.0))
    return position + velocity, 0.3 / near + 1.0 / far


def thrust(action: Parts) -> Parts:
    gain = 3.0 / jnp.maximum(1.0, jnp.sqrt(sum(a * a for a in action)))
    return [a * gain for a in action]


def pendulum_step(state: Parts, force: Parts, true: bool) -> tuple[Parts, Array]:
    rate = state[1] + (force[0] - 2.0 * jnp.sin(state[0]) - 0.3 * state[1]) * 0.1
    angle = state[0] + rate * 0.1
    if true:
        angle, rate = jnp.minimum(angle, 1.2), jnp.where(angle >= 1.2, 0.0, rate)
    return [angle, rate], 0.3 / (1.0 + jnp.exp((angle + 2.0) * 4.0)) + 1.0 / (1.0 + jnp.exp((3.0 - angle) * 4.0))


WORLDS = {
    "ring": World([0.5, 0.5, 0, 0], 1, lambda a: [3.0 * f(np.pi * a[0]) for f in (jnp.cos, jnp.sin)], fenced_step),
    "shell": World([0.5, 0.5, 0, 0, 0, 0], 3, thrust, fenced_step),
    "pendulum": World([0.3, 0], 1, lambda a: [3.0 * a[0]], pendulum_step),
}


def draw(world: World, seed: int) -> tuple[Array, Array]:
    """One episode's start, and its candidates by time, block, component and candidate."""
    stream, n = random.Random(seed), world.actions
    start = [stream.uniform(-half, half) if half else 0.0 for half in world.start]
    axial = [sign * axis for axis in np.eye(n) for sign in (1, -1)] if n > 1 else []
    constant = np.array([-np.ones(n), np.ones(n), np.zeros(n), *axial])
    shape = (HORIZON, CANDIDATES, BLOCKS, n)
    drawn = np.reshape([stream.uniform(-1.0, 1.0) for _ in range(int(np.prod(shape)))], shape)
    held = np.broadcast_to(constant[None, :, None], (HORIZON, len(constant), BLOCKS, n))
    return start, np.concatenate([held, drawn], axis=1).transpose(0, 2, 3, 1)


def episode(world: World, true: bool, start: Array, candidates: Array) -> Array:
    def decide(state: Parts, plans: Array) -> tuple[Parts, Array]:
        zeros = jnp.zeros(plans.shape[-1])
        carry = ([part + zeros for part in state], zeros)
        for block in range(BLOCKS):
            force = world.force(list(plans[block]))

            def imagine(_: int, carry: tuple[Parts, Array], force: Parts = force) -> tuple[Parts, Array]:
                following, reward = world.step(carry[0], force, true)
                return following, carry[1] + reward

            carry = jax.lax.fori_loop(0, HOLD, imagine, carry)
        return world.step(state, world.force(list(plans[0, :, jnp.argmax(carry[1])])), True)

    return jax.lax.scan(decide, list(start), candidates)[1].sum()


def main() -> None:
    world, episodes = WORLDS[sys.argv[1]], int(sys.argv[2])
    drawn = [draw(world, 1000 * i) for i in range(episodes)]
    inputs = [np.reshape([d[k] for d in drawn], (CORES, -1, *np.shape(drawn[0][k]))) for k in (0, 1)]
    inputs = jax.pmap(lambda placed: placed)(inputs)  # onto the devices, outside the timing
    arms = [jax.pmap(jax.vmap(lambda s, c, true=true: episode(world, true, s, c))) for true in (True, False)]
    times = []
    for _ in range(4):
        began = time.perf_counter()
        truth, blind = (float(np.mean(np.asarray(arm(*inputs)))) for arm in arms)
        times.append(time.perf_counter() - began)
    print(json.dumps({"seconds": min(times[1:]), "truth": truth, "model": blind}))


if __name__ == "__main__":
    main()
