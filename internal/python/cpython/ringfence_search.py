"""Tree search inside the worker. It mirrors package mcts step for step, and must give the same moves.

There is one exception. To weed repeated and unknown moves out of each list would slow a playout by a tenth, so that
begins only once a state of the tree has had one. A model that has them only beyond the tree is played out as it lists.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from pickle import dumps, loads
from typing import Any

from ringfence_game import Game
from ringfence_wire import Header, Numbers, alive, symbols_of

EXPLORATION = 1.41
MULTIPLIER, INCREMENT, DICE_BITS, DICE_MASK = 0x5DEECE66D, 11, 48, (1 << 48) - 1  # sim.Dice

Rewards = tuple[float, float]
NOTHING = 0.0, 0.0


class Node:
    __slots__ = ("children", "doubt", "ended", "asked", "mean", "mover", "moves", "rewards", "state", "total", "visits")

    def __init__(self, state: object, rewards: Rewards, ended: bool) -> None:
        self.state = b"" if ended else dumps(state)  # a game may change the state that it is given
        self.rewards, self.ended = rewards, ended
        self.asked: list[Any] | None = None  # the moves that its playout listed, which saves asking again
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
        self.is_tidy = True  # sorting is all that the lists of the tree have needed

    def weeded(self, moves: Iterable[Any]) -> list[Any]:
        return sorted(self.known(moves), key=self.order)

    def search(self, row: Numbers, depth: int, all_dice: Numbers, urges: Numbers) -> tuple[int, int]:
        """Return the most visited action, or -1, and how many moves were simulated."""
        root, low, high, made = Node(self.build(row), NOTHING, False), math.inf, -math.inf, 0
        self.is_tidy, weight = True, EXPLORATION
        for dice in alive(all_dice):
            line = descend(root, weight, urges)
            first, second, moves = self.expand(line, depth, int(dice))
            returns = back_up(line, first, second)
            made += moves
            if not low <= returns[0] <= high:
                low, high = min(low, returns[0]), max(high, returns[0])
                half = high / 2 - low / 2
                weight = EXPLORATION * (max(1, half) if len(self.game.players) > 1 or half <= 0 else half)
            if len(root.moves) < 2:
                break
        visits = [child.visits for child in root.children]
        return self.index[root.moves[visits.index(max(visits))]] if visits else -1, made

    def list_moves(self, leaf: Node, state: object) -> None:
        listed = leaf.asked or list(self.game.legal(state))
        leaf.moves = self.weeded(listed)
        leaf.mover, leaf.ended = int(self.game.mover(state) in self.game.players[1:]), not leaf.moves
        try:
            self.is_tidy &= sorted(listed) == leaf.moves
        except TypeError:  # moves of several types
            self.is_tidy = False

    def expand(self, line: list[Node], depth: int, dice: int) -> tuple[float, float, int]:
        """Extend the line by an untried move and play on. Return the playout's returns, and all the moves made."""
        game, leaf = self.game, line[-1]
        if not leaf.ended:
            state = loads(leaf.state)
            if not leaf.moves:
                self.list_moves(leaf, state)
        if leaf.ended:
            return 0.0, 0.0, 0
        moves, tried, left = leaf.moves, len(leaf.children), depth - len(line)
        dice = (dice * MULTIPLIER + INCREMENT) & DICE_MASK
        drawn = tried + (dice * (len(moves) - tried) >> DICE_BITS)
        moves[tried], moves[drawn] = moves[drawn], moves[tried]
        state = game.apply(state, moves[tried])
        over = game.is_over(state)
        child = Node(state, game.pay(state, over), over or not left)
        leaf.children.append(child)
        line.append(child)
        return (0.0, 0.0, 1) if child.ended else self.play_out(child, state, left, dice)

    def play_out(self, leaf: Node, state: object, left: int, dice: int) -> tuple[float, float, int]:
        """Return what up to so many moves pay, and how many were made, with the one before them."""
        game, ordered = self.game, sorted if self.is_tidy else self.weeded
        legal, apply, is_over, pays_each_move = game.legal, game.apply, game.is_over, not game.returns
        first, second = NOTHING
        moves = leaf.asked = ordered(legal(state))
        for made in range(1, left + 1):
            if not moves:
                return first, second, made
            dice = (dice * MULTIPLIER + INCREMENT) & DICE_MASK
            state = apply(state, moves[dice * len(moves) >> DICE_BITS])
            if (over := is_over(state)) or pays_each_move:
                paid = game.pay(state, over)
                first, second = first + paid[0], second + paid[1]
            if over or made == left:
                break
            moves = ordered(legal(state))
        return first, second, made + 1


def descend(node: Node, weight: float, urges: Numbers) -> list[Node]:
    """Return the line to a node that has an untried move, or has ended."""
    line = [node]
    while node.moves and len(node.children) == len(node.moves):
        urge, top = weight * urges[node.visits], -math.inf
        for child in node.children:
            bound = child.mean + urge * child.doubt
            if bound > top:
                node, top = child, bound
        line.append(node)
    return line


def back_up(line: list[Node], first: float, second: float) -> Rewards:
    """Credit the line with the returns of its playout and its own rewards, and return their sums."""
    parent, below = line[0], line[1:]
    for node in below:
        first, second = first + node.rewards[0], second + node.rewards[1]
    if not math.isfinite(first + second):
        raise ValueError("the returns are not finite")
    parent.visits += 1
    for node in below:
        node.visits += 1
        node.total += second if parent.mover else first
        node.mean, node.doubt, parent = node.total / node.visits, 1 / math.sqrt(node.visits), node
    return first, second
