"""The game convention, lists of legal actions, and the trial games that describe a game as a world."""

from __future__ import annotations

import ast
import copy
import numbers
import random
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ringfence_wire import Header, Numbers, Stop, alive, orders, symbols_of
from ringfence_wire import numbers as read_numbers

SET_BITS = 52  # sim.SetBits
TRIAL_GAMES, LONGEST_TRIAL = 3000, 1000
MAX_FOUND = 20_000  # of moves or symbols, which is past what Go accepts
CONTAINERS, SYMBOL_TYPES = (list, tuple, dict), {str, type(None)}


def find(module: dict[str, Any], terms: Header, role: str) -> Any:  # noqa: ANN401
    """Return the function that plays a part of convention.Game, or None."""
    return next((module[name] for name in terms["game"][role] if callable(module.get(name))), None)


class Game:
    """A game's own functions, under one set of names."""

    def __init__(self, module: dict[str, Any], terms: Header) -> None:
        self.start, self.legal, self.apply, mover, over, self.returns, self.rewards, self.views = (
            find(module, terms, role) for role in "start legal apply mover over returns rewards views".split()
        )
        if not (self.legal and self.apply and (over or mover) and (self.returns or self.rewards)):
            raise Stop(f"{orders['name']}: {terms['not_a_game']}")
        self.mover = mover or (lambda state: state["current_player"])
        self.is_over = over or (lambda state: mover(state) == terms["terminal_player"])
        self.players: list[Any] = terms["signature"]["Players"] if "signature" in terms else []

    def pay(self, state: object, over: bool) -> tuple[float, float]:
        """Return each player's reward for the move that led to a state."""
        if self.returns and not over:
            return 0.0, 0.0
        paid = (self.returns or self.rewards)(state)
        players = self.players
        return as_reward(paid[players[0]]), as_reward(paid[players[1]]) if len(players) > 1 else 0.0


def as_reward(value: Any) -> float:  # noqa: ANN401
    return float(value) if type(value) in (float, int) else read_numbers(value, 1, "the reward")[0]


def lister(module: dict[str, Any], terms: Header, build: Callable[[Numbers], object]) -> Any:  # noqa: ANN401
    """Return the function that gives a state's row of a sim.Listing and a status, or None."""
    signature, legal = terms["signature"], find(module, terms, "legal")
    if not signature["Choices"] or not legal:
        return None
    index = {action: a for a, action in enumerate(symbols_of(signature["Action"]) or range(signature["Choices"]))}
    game = Game(module, terms) if signature["Players"] else None
    shifts, mask = range(0, len(index), SET_BITS), (1 << SET_BITS) - 1

    def listing(row: Numbers) -> Numbers:
        bits = stray = mover = 0
        for action in legal(build(row)):
            try:
                bits |= 1 << index[action]
            except (KeyError, TypeError):
                stray = 1
        if game:
            player = game.mover(build(row))
            mover = game.players.index(player) if player in game.players else -1
        return (*(bits >> shift & mask for shift in shifts), stray, mover, 0)

    return listing


def plain(value: Any) -> Any:  # noqa: ANN401
    return value.tolist() if hasattr(value, "tolist") else value


def collector(first: Any, what: str, held: dict[Any, Any]) -> Callable[[Any], None]:  # noqa: ANN401
    """Return a function that adds to held what a value has in place of each single value of first.

    A symbol is its own key there, and the key of a number is its type.
    """
    first, known = plain(first), held.keys()

    def collect_cell(value: object) -> None:
        if type(value) in known or type(value) in SYMBOL_TYPES and value in known:
            return
        value = plain(value)
        if isinstance(value, (list, dict, set)):
            raise Stop(f"{orders['name']}: {what} becomes a {type(value).__name__}, and a state must keep its shape")
        held.setdefault(type(value) if isinstance(value, numbers.Real) else value, value)

    if not isinstance(first, CONTAINERS):
        return collect_cell
    keys = first if isinstance(first, dict) else range(len(first))
    parts = {key: collector(first[key], what, held) for key in keys}
    is_row = not isinstance(first, dict) and not any(isinstance(plain(part), CONTAINERS) for part in first)

    def collect_parts(value: Any) -> None:  # noqa: ANN401
        value = plain(value)
        if not isinstance(value, CONTAINERS) or len(value) != len(parts):
            raise Stop(f"{orders['name']}: {what} changes its length, and a state must keep its shape")
        if is_row and not isinstance(value, dict):  # nearly every row holds nothing new
            types = {*map(type, value)}
            if types <= known or types <= SYMBOL_TYPES and {*value} <= known:
                return
        for key, collect in parts.items():
            collect(value[key])

    return collect_parts


def hides(game: Game, state: Mapping[str, Any]) -> bool:
    """Report whether the players see different things, and one of them less than the state."""
    views = game.views(copy.deepcopy(state))
    views = list(views.values() if isinstance(views, Mapping) else views)

    def is_whole(view: object) -> bool:
        return isinstance(view, Mapping) and all(repr(view.get(key)) == repr(state[key]) for key in state)

    return len({*map(repr, views)}) > 1 and not all(map(is_whole, views))


def written_words(source: str) -> Iterator[tuple[Any, str]]:
    """Yield each key and string that the source puts together, as in state["winner"] = "draw"."""
    pairs: list[tuple[ast.expr | None, ast.expr]] = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Dict):
            pairs += zip(node.keys, node.values)
        elif isinstance(node, ast.Assign):
            pairs += [(target.slice, node.value) for target in node.targets if isinstance(target, ast.Subscript)]
    for key, value in pairs:
        if isinstance(value, ast.IfExp):
            pairs += [(key, value.body), (key, value.orelse)]
        elif isinstance(key, ast.Constant) and isinstance(value, ast.Constant) and isinstance(value.value, str):
            yield key.value, value.value


def players_in(paid: Any) -> list[Any]:  # noqa: ANN401
    if not hasattr(paid, "__len__"):
        raise Stop(f"{orders['name']}: a game's returns are a dictionary or a list, with a number for each player")
    return list(paid) if isinstance(paid, Mapping) else list(range(len(paid)))


def survey(module: dict[str, Any], source: str, terms: Header) -> dict[str, Any]:
    """Play trial games at random, and return the fields of a worldspec.Game."""
    game, name = Game(module, terms), orders["name"]
    if not game.start:
        raise Stop(f"{name}: {terms['not_a_game']}")
    first, stream = game.start(), random.Random(0)
    if not isinstance(first, dict):
        return {"Start": None}
    moves: dict[Any, str] = {}  # each with its repr, which orders them
    held: dict[str, dict[Any, Any]] = {key: {} for key in first}
    collectors = {key: collector(first[key], f'state["{key}"]', held[key]) for key in first}
    players: list[Any] = []
    made = 0
    for _ in alive(range(TRIAL_GAMES)):
        state = game.start()
        if repr(state) != repr(first):
            raise Stop(f"{name}: initial_state() gives different states; chance is not supported in a game")
        state = copy.deepcopy(state)
        for _ in alive(range(LONGEST_TRIAL)):
            if game.views and hides(game, state):
                raise Stop(f"{name}: the game hides something from a player, and only perfect information is supported")
            if game.is_over(state):
                players = players_in((game.returns or game.rewards)(state))
                break
            legal = list(game.legal(state))
            try:
                moves.update({move: repr(move) for move in legal if move not in moves})
            except TypeError:
                raise Stop(f"{name}: a move must be an int, a string, or a tuple of those") from None
            if not legal:
                raise Stop(f"{name}: it lists no legal action in {state!r:.200}, and the game has not ended")
            state, made = game.apply(state, stream.choice(sorted(legal, key=moves.__getitem__))), made + 1
            if not isinstance(state, Mapping) or state.keys() != first.keys():
                raise Stop(f"{name}: apply_action gives {state!r:.200}, and a state must keep the keys {list(first)}")
            for key, collect in collectors.items():
                collect(state[key])
        if made > terms["trial_moves"] or max(map(len, [moves, *held.values()])) > MAX_FOUND:
            break
    if not players:
        raise Stop(f"{name}: no random game ended within {LONGEST_TRIAL} moves with returns for its players")
    for key, word in written_words(source):  # trial games miss the rare ones
        if type(first.get(key, 0)) in SYMBOL_TYPES:
            held[key][word] = word
    return {
        "Start": first,
        "Arrays": [key for key in first if hasattr(first[key], "ndim")],
        "Players": players,
        "Moves": list(moves),
        "Held": {key: list(found.values()) for key, found in held.items()},
    }
