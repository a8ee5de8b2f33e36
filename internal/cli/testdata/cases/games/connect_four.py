ROWS, COLS = 6, 7
def initial_state():
    return {"board": [["."] * COLS for _ in range(ROWS)], "current_player": "X"}

def legal_actions(state):
    return [c for c in range(COLS) if state["board"][0][c] == "."]

def apply_action(state, action):
    board = [row[:] for row in state["board"]]
    for r in range(ROWS - 1, -1, -1):
        if board[r][action] == ".":
            board[r][action] = state["current_player"]
            break
    return {"board": board, "current_player": "O" if state["current_player"] == "X" else "X"}

def winner(board):
    for r in range(ROWS):
        for c in range(COLS):
            if board[r][c] == ".":
                continue
            for dr, dc in ((0, 1), (1, 0), (1, 1), (1, -1)):
                if 0 <= r + 3 * dr < ROWS and 0 <= c + 3 * dc < COLS:
                    if all(board[r + k * dr][c + k * dc] == board[r][c] for k in range(1, 4)):
                        return board[r][c]
    return None

def is_terminal(state):
    return winner(state["board"]) is not None or not legal_actions(state)

def returns(state):
    w = winner(state["board"])
    return {"X": 0, "O": 0} if w is None else {p: 1 if p == w else -1 for p in "XO"}
