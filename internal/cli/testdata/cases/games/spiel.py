import copy
LINES = [[(r, c) for c in range(3)] for r in range(3)] + [[(r, c) for r in range(3)] for c in range(3)]
LINES += [[(i, i) for i in range(3)], [(i, 2 - i) for i in range(3)]]
MARKS = "xo"

def get_initial_state():
    return {"board": [[None] * 3 for _ in range(3)], "turn": "x", "winner": None, "full": False}

def get_current_player(state):
    return -4 if state["winner"] is not None or state["full"] else MARKS.index(state["turn"])

def get_legal_actions(state):
    if get_current_player(state) == -4:
        return []
    return [f"{state['turn']}({r},{c})" for r in range(3) for c in range(3) if state["board"][r][c] is None]

def apply_action(state, action):
    new = copy.deepcopy(state)
    r, c = (int(part) for part in action[2:-1].split(","))
    new["board"][r][c] = action[0]
    if any(all(new["board"][i][j] == action[0] for i, j in line) for line in LINES):
        new["winner"] = MARKS.index(action[0])
    new["full"] = all(cell is not None for row in new["board"] for cell in row)
    new["turn"] = "o" if state["turn"] == "x" else "x"
    return new

def get_rewards(state):
    if state["winner"] is None:
        return [0.0, 0.0]
    return [1.0, -1.0] if state["winner"] == 0 else [-1.0, 1.0]

def get_observations(state):
    return [copy.deepcopy(state), copy.deepcopy(state)]
