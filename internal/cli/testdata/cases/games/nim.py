def initial_state():
    return {"heaps": (3, 4, 5), "current_player": "A"}

def legal_actions(state):
    return [(heap, n) for heap, size in enumerate(state["heaps"]) for n in range(1, size + 1)]

def apply_action(state, action):
    heap, n = action
    heaps = list(state["heaps"])
    heaps[heap] -= n
    return {"heaps": tuple(heaps), "current_player": "B" if state["current_player"] == "A" else "A"}

def is_terminal(state):
    return sum(state["heaps"]) == 0

def returns(state):
    if not is_terminal(state):
        raise ValueError("not over")
    return {p: -1 if p == state["current_player"] else 1 for p in ("A", "B")}
