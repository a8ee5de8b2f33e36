class Environment:
    def set_state(self, state):
        self.height = state[0]

    def step(self, action):
        return [self.height + 0.1 * action], 0.0, self.height >= 1.0
