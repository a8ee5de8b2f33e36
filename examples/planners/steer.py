"""A planner for continuous actions: hold each of a few random actions for a while, and play the best."""

import random
from typing import Any

CANDIDATES, LOOKAHEAD = 12, 40


def plan(model: Any, state: Any, rng: random.Random) -> list[float]:  # noqa: ANN401
    actions = [[rng.uniform(low, high) for low, high in model.action_bounds] for _ in range(CANDIDATES)]
    states, totals, alive = [state] * CANDIDATES, [0.0] * CANDIDATES, [True] * CANDIDATES
    for _ in range(LOOKAHEAD):
        states, rewards, dones = model.step_batch(states, actions)
        for i in range(CANDIDATES):
            totals[i] += rewards[i] if alive[i] else 0.0
            alive[i] = alive[i] and not dones[i]
    return actions[totals.index(max(totals))]
