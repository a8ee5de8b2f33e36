"""A driven pendulum, with a stop between it and the richer angles.

State: the angle from hanging straight down, and its rate. Action: the torque.
Reward: 0.3 below an angle of -2, and 1 above 3.
Mode: a step that would reach the stop ends at the stop, at rest.
"""

import math

MODE = "true"  # true or blind (no stop)
STOP = 1.2  # angle of the stop; random play rarely meets it at 1.4

if MODE not in ("true", "blind"):
    raise ValueError("mode must be true or blind")

DT, GAIN, DRAG = 0.1, 3.0, 0.3
GRAVITY = 2.0

HORIZON = 80
ACTIONS = [(-1.0, 1.0)]
START = [(-0.3, 0.3), 0.0]
STATE = ["theta", "omega"]
POSITION = [0]


def step(state: list[float], action: float) -> list[float]:
    theta, omega = state
    omega2 = omega + (GAIN * min(1.0, max(-1.0, action)) - GRAVITY * math.sin(theta) - DRAG * omega) * DT
    theta2 = theta + omega2 * DT
    if MODE != "blind" and theta2 >= STOP:
        return [STOP, 0.0]
    return [theta2, omega2]


def reward(state: list[float]) -> float:
    theta = state[0]
    return 0.3 / (1.0 + math.exp(-((-2.0 - theta) / 0.25))) + 1.0 / (1.0 + math.exp(-((theta - 3.0) / 0.25)))


# What `ringfence synth` tells a language model. MODE_SPEC is shown only on request.
SPEC = f"""A step does exactly this, in this order:
    theta, omega = state
    omega2 = omega + ({GAIN} * min(1.0, max(-1.0, action)) - {GRAVITY} * sin(theta) - {DRAG} * omega) * {DT}
    theta2 = theta + omega2 * {DT}
    next_state = [theta2, omega2]
Further rules may then change next_state. The reward depends on next_state alone:
    theta = next_state[0]
    reward = 0.3 / (1 + exp(-((-2 - theta) / 0.25))) + 1 / (1 + exp(-((theta - 3) / 0.25)))"""
MODE_SPEC = f"""There is one further rule:
    if theta2 >= {STOP}:
        next_state = [{STOP}, 0.0]"""
if MODE == "blind":
    MODE_SPEC = "There is no further rule."
