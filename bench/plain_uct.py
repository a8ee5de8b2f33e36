"""One decision of UCT in plain Python, as a peer to time `ringfence play` against.

Usage: plain_uct.py GAME.py
Prints the least CPU time of five searches from the start, in seconds for each move simulated.
"""

import math
import random
import runpy
import sys
import time
from dataclasses import dataclass, field
from typing import Any

SIMULATIONS = 600
GAME = runpy.run_path(sys.argv[1])


@dataclass(slots=True)
class Node:
    state: dict[str, Any]
    untried: list[Any]
    children: list["Node"] = field(default_factory=list)
    visits: int = 0
    total: float = 0.0


def most_promising(parent: Node) -> Node:
    spread = math.log(parent.visits)
    return max(parent.children, key=lambda node: node.total / node.visits + 1.41 * math.sqrt(spread / node.visits))


def search() -> int:
    """Return how many moves were simulated."""
    legal, apply, is_over = GAME["legal_actions"], GAME["apply_action"], GAME["is_terminal"]
    rng, start, moves = random.Random(0), GAME["initial_state"](), 0
    root = Node(start, list(legal(start)))
    for _ in range(SIMULATIONS):
        line = [root]
        while line[-1].children and not line[-1].untried:
            line.append(most_promising(line[-1]))
        state, untried = line[-1].state, line[-1].untried
        if untried:
            state = apply(state, untried.pop(rng.randrange(len(untried))))
            line[-1].children.append(Node(state, [] if is_over(state) else list(legal(state))))
            line.append(line[-1].children[-1])
            moves += 1
        while not is_over(state):
            state = apply(state, rng.choice(legal(state)))
            moves += 1
        returns = GAME["returns"](state)
        root.visits += 1
        for parent, node in zip(line, line[1:]):
            node.visits += 1
            node.total += returns[parent.state["current_player"]]
    return moves


def seconds_per_move() -> float:
    began = time.process_time()
    moves = search()
    return (time.process_time() - began) / moves


print(min(seconds_per_move() for _ in range(5)))
