import numpy as np
def initial_state():
    return {"board": np.zeros((3, 3), dtype=int), "current_player": 1}
def legal_actions(state):
    return [(r, c) for r, c in zip(*np.where(state["board"] == 0))]
def apply_action(state, action):
    board = state["board"].copy()
    board[action] = state["current_player"]
    return {"board": board, "current_player": -state["current_player"]}
def winner(b):
    sums = [*b.sum(0), *b.sum(1), np.trace(b), np.trace(np.fliplr(b))]
    return 1 if 3 in sums else -1 if -3 in sums else 0
def is_terminal(state):
    return winner(state["board"]) != 0 or not (state["board"] == 0).any()
def returns(state):
    w = winner(state["board"])
    return {1: w, -1: -w}
