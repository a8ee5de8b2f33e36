"""CliffWalking-v1, in the Code World Models benchmark's convention. State: 12 times the row, plus the column."""

MOVES = [(-1, 0), (0, 1), (1, 0), (0, -1)]


class Environment:
    def set_state(self, state: int) -> None:
        self.state = int(state)

    def step(self, action: int) -> tuple[int, float, bool]:
        row, column = divmod(self.state, 12)
        down, right = MOVES[action]
        row = min(max(row + down, 0), 3)
        column = min(max(column + right, 0), 11)
        if row == 3 and 1 <= column <= 10:
            return 36, -100.0, False
        self.state = row * 12 + column
        return self.state, -1.0, self.state == 47
