"""Tree search inside the worker. It mirrors package mcts step for step, and must give the same moves."""

from __future__ import annotations

import math
import pickle
from collections.abc import Callable
from typing import Any

from ringfence_game import Game
from ringfence_wire import Header, Numbers, alive, symbols_of

EXPLORATION = 1.41
MULTIPLIER, INCREMENT, DICE_BITS, DICE_MASK = 0x5DEECE66D, 11, 48, (1 << 48) - 1  # sim.Dice

Rewards = tuple[float, float]


class Node:
    __slots__ = ("children", "doubt", "ended", "mean", "mover", "moves", "rewards", "state", "total", "visits")

    def __init__(self, state: object, rewards: Rewards, ended: bool) -> None:
        self.state = pickle.dumps(state)  # a game may change the state that it is given
        self.rewards, self.ended = rewards, ended
        self.moves: list[Any] = []  # those that have children come first
        self.children: list[Node] = []
        self.mover = self.visits = 0
        self.total = self.mean = self.doubt = 0.0


class Searcher:
    def __init__(self, module: dict[str, Any], terms: Header, build: Callable[[Numbers], object]) -> None:
        self.game, self.build, signature = Game(module, terms), build, terms["signature"]
        symbols = symbols_of(signature["Action"])
        self.index = {action: a for a, action in enumerate(symbols or range(signature["Choices"]))}
        self.known = frozenset(self.index).intersection
        self.order: Any = self.index.__getitem__ if symbols else None

    def search(self, row: Numbers, depth: int, all_dice: Numbers, urges: Numbers) -> tuple[int, int]:
        """Return the most visited action, or -1, and how many moves were simulated."""
        root, low, high, made = Node(self.build(row), (0.0, 0.0), False), math.inf, -math.inf, 0
        for dice in alive(all_dice):
            half = high / 2 - low / 2
            line = descend(
                root, EXPLORATION * (max(1, half) if len(self.game.players) > 1 or half <= 0 else half), urges
            )
            first, second, moves = self.expand(line, depth, int(dice))
            for node in line[1:]:
                first, second = first + node.rewards[0], second + node.rewards[1]
            if not math.isfinite(first + second):
                raise ValueError("the returns are not finite")
            low, high, made = min(low, first), max(high, first), made + moves
            back_up(line, (first, second))
            if len(root.moves) < 2:
                break
        visits = [child.visits for child in root.children]
        return self.index[root.moves[visits.index(max(visits))]] if visits else -1, made

    def expand(self, line: list[Node], depth: int, dice: int) -> tuple[float, float, int]:
        """Extend the line by an untried move and play on. Return the playout's returns, and all the moves made."""
        game, leaf = self.game, line[-1]
        state = pickle.loads(leaf.state)
        if not leaf.moves and not leaf.ended:
            leaf.moves = sorted(self.known(game.legal(state)), key=self.order)
            leaf.mover, leaf.ended = int(game.mover(state) in game.players[1:]), not leaf.moves
        if leaf.ended:
            return 0.0, 0.0, 0
        moves, tried, left = leaf.moves, len(leaf.children), depth - len(line)
        dice = (dice * MULTIPLIER + INCREMENT) & DICE_MASK
        drawn = tried + (dice * (len(moves) - tried) >> DICE_BITS)
        moves[tried], moves[drawn] = moves[drawn], moves[tried]
        state = game.apply(state, moves[tried])
        over = game.is_over(state)
        leaf.children.append(Node(state, game.pay(state, over), over or not left))
        line.append(leaf.children[-1])
        first, second, made = self.play_out(state, 0 if over else left, dice)
        return first, second, made + 1

    def play_out(self, state: object, left: int, dice: int) -> tuple[float, float, int]:
        game, known, order = self.game, self.known, self.order
        legal, apply, is_over, pays_at_end = game.legal, game.apply, game.is_over, bool(game.returns)
        first, second, made = 0.0, 0.0, 0
        for made in range(1, left + 1):
            moves = sorted(known(legal(state)), key=order)
            if not moves:
                return first, second, made - 1
            dice = (dice * MULTIPLIER + INCREMENT) & DICE_MASK
            state = apply(state, moves[dice * len(moves) >> DICE_BITS])
            over = is_over(state)
            if over or not pays_at_end:
                paid = game.pay(state, over)
                first, second = first + paid[0], second + paid[1]
                if over:
                    break
        return first, second, made


def descend(node: Node, weight: float, urges: Numbers) -> list[Node]:
    """Return the line to a node that has an untried move, or has ended."""
    line = [node]
    while node.moves and len(node.children) == len(node.moves):
        urge = weight * urges[node.visits]
        bounds = [child.mean + urge * child.doubt for child in node.children]
        node = node.children[bounds.index(max(bounds))]
        line.append(node)
    return line


def back_up(line: list[Node], returns: Rewards) -> None:
    line[0].visits += 1
    for parent, node in zip(line, line[1:]):
        node.visits += 1
        node.total += returns[parent.mover]
        node.mean, node.doubt = node.total / node.visits, 1 / math.sqrt(node.visits)
