from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Params:
    mass: float = 0.5
    inertia: float = 0.004
    arm: float = 0.12
    gravity: float = 9.81
    drag: np.ndarray = field(default_factory=lambda: np.array([0.1, 0.15]))


def rotation(angle: float) -> np.ndarray:
    c, s = np.cos(angle), np.sin(angle)
    return np.array([[c, -s], [s, c]])


def derivative(y: np.ndarray, thrust: np.ndarray, p: Params) -> np.ndarray:
    force = rotation(y[2]) @ np.array([0.0, thrust.sum()]) - p.drag * y[3:5]
    linear = force / p.mass - np.array([0.0, p.gravity])
    return np.concatenate([y[3:], linear, [p.arm * (thrust[1] - thrust[0]) / p.inertia]])


def rk4(f, y, dt, *args):
    k1 = f(y, *args)
    k2 = f(y + 0.5 * dt * k1, *args)
    k3 = f(y + 0.5 * dt * k2, *args)
    k4 = f(y + dt * k3, *args)
    return y + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
