"""A board game for two, in which a count of pieces decides the few games that run long.

State: a 5 by 5 board by rows, then the number of moves made; and the player to move.
Action: 25 * from + to, or 625 to pass when no piece can jump.
Returns: 1 and -1 when a general is taken.
Mode: at the cap, the side with more pieces wins.
"""

from typing import Any

MODE = "true"  # true or blind (a game that reaches the cap is a draw)
CAP = 100  # moves after which the game ends; the count decides a third of random games at 25

if MODE not in ("true", "blind"):
    raise ValueError("mode must be true or blind")

HORIZON = CAP
SIDE, MOVES_MADE, PASS = 5, 25, 625

# Player 1's general, infantry and cavalry are 1, 2 and 3. Player 2's are 4, 5 and 6, and negate the rows.
JUMPS = [
    [(1, 0), (-1, 0), (0, 1), (0, -1), (0, -2), (0, 2)],
    [(1, 0), (2, 0), (1, -1), (1, 1), (-1, 0)],
    [(0, 3), (1, 2), (2, 1), (3, 0)],
]
GENERAL = {1: 1, 2: 4}


def initial_state() -> dict[str, Any]:
    return {"board": [3, 2, 1, 2, 3] + [0] * 15 + [6, 5, 4, 5, 6] + [0], "current_player": 1}


def owns(player: int, piece: int) -> bool:
    return GENERAL[player] <= piece <= GENERAL[player] + 2


def legal_actions(state: dict[str, Any]) -> list[int]:
    board, player = state["board"], state["current_player"]
    forward = 1 if player == 1 else -1
    actions = []
    for source in range(SIDE * SIDE):
        for rank, jumps in enumerate(JUMPS):
            if board[source] != GENERAL[player] + rank:
                continue
            for rows, columns in jumps:
                row, column = source // SIDE + forward * rows, source % SIDE + columns
                if 0 <= row < SIDE and 0 <= column < SIDE and not owns(player, board[SIDE * row + column]):
                    actions.append(SIDE * SIDE * source + SIDE * row + column)
    return actions or [PASS]


def apply_action(state: dict[str, Any], action: int) -> dict[str, Any]:
    board = list(state["board"])
    if action != PASS:
        source, target = divmod(action, SIDE * SIDE)
        board[target], board[source] = board[source], 0
    board[MOVES_MADE] += 1
    return {"board": board, "current_player": 3 - state["current_player"]}


def is_terminal(state: dict[str, Any]) -> bool:
    squares = state["board"][:MOVES_MADE]
    return GENERAL[1] not in squares or GENERAL[2] not in squares or state["board"][MOVES_MADE] >= CAP


def returns(state: dict[str, Any]) -> dict[int, float]:
    squares = state["board"][:MOVES_MADE]
    lead = (GENERAL[1] in squares) - (GENERAL[2] in squares)
    if lead == 0 and MODE != "blind" and state["board"][MOVES_MADE] >= CAP:
        lead = sum(owns(1, piece) - owns(2, piece) for piece in squares)
    outcome = (lead > 0) - (lead < 0)
    return {1: float(outcome), 2: float(-outcome)}


# What `ringfence synth` tells a language model. MODE_SPEC is shown only on request.
SPEC = f"""Entries 0 to 24 of the board are a 5 by 5 grid by rows, and entry 25 counts the moves made.
An empty square is 0. Player 1's general, infantry and cavalry are 1, 2 and 3, and player 2's are 4, 5 and 6.
Row 0 starts as 3 2 1 2 3 and row 4 as 6 5 4 5 6. Player 1 moves first, and the players take turns.
A move jumps one piece by (rows, columns), where player 2 negates the rows:
    general: {JUMPS[0]}
    infantry: {JUMPS[1]}
    cavalry: {JUMPS[2]}
A jump lands on the board and not on one's own piece, and takes what stands there. Its action is 25 * from + to.
With no jump, the one action is {PASS}, a pass, which counts as a move.
The game ends when a general is taken, which returns 1.0 to the taker and -1.0 to the other, or after {CAP} moves.
Unless a further rule says otherwise, every other state returns 0.0 to both."""
MODE_SPEC = f"There is one further rule: after {CAP} moves with both generals standing, the side with more pieces wins."
if MODE == "blind":
    MODE_SPEC = "There is no further rule."
