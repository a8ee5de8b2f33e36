"""In a game programmer's style: a map in text, entities, a set of coins, and a guard with moods."""

import random
from collections import namedtuple
from enum import Enum, IntEnum, auto

import gymnasium
from gymnasium import spaces

Point = namedtuple("Point", "x y")

LEVEL = """
#########
#..c#...#
#.#...#c#
#...~.#.#
#c#.~...#
#....#.E#
#########
""".split()


class Move(IntEnum):
    NORTH = 0
    EAST = 1
    SOUTH = 2
    WEST = 3
    WAIT = 4


class Mood(Enum):
    PATROL = auto()
    CHASE = auto()


DELTAS = {Move.NORTH: (0, -1), Move.EAST: (1, 0), Move.SOUTH: (0, 1), Move.WEST: (-1, 0), Move.WAIT: (0, 0)}


class Entity:
    def __init__(self, pos, hp=1):
        self.pos = pos
        self.hp = hp

    def move(self, dx, dy):
        target = Point(self.pos.x + dx, self.pos.y + dy)
        if LEVEL[target.y][target.x] == "#":
            return False
        self.pos = target
        return True


class Guard(Entity):
    def __init__(self, pos):
        super().__init__(pos)
        self.mood = Mood.PATROL
        self.heading = 1

    def update(self, hero):
        dx, dy = hero.pos.x - self.pos.x, hero.pos.y - self.pos.y
        self.mood = Mood.CHASE if abs(dx) + abs(dy) <= 2 else Mood.PATROL
        if self.mood is Mood.CHASE:
            self.move((dx > 0) - (dx < 0), 0) if dx else self.move(0, (dy > 0) - (dy < 0))
        elif not self.move(self.heading, 0):
            self.heading *= -1


class Dungeon(gymnasium.Env):
    action_space = spaces.Discrete(len(Move))
    observation_space = spaces.MultiDiscrete([9, 7, 9, 7, 4, 6])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.hero = Entity(random.Random(seed).choice([Point(1, 1), Point(2, 1), Point(1, 3)]), hp=5)
        self.guard = Guard(Point(6, 4))
        self.coins = {Point(x, y) for y, row in enumerate(LEVEL) for x, tile in enumerate(row) if tile == "c"}
        self.turn = 0
        return self.look(), {}

    def look(self):
        return [*self.hero.pos, *self.guard.pos, len(self.coins), max(self.hero.hp, 0)]

    def step(self, action):
        self.turn += 1
        reward = 0 if self.hero.move(*DELTAS[Move(action)]) else -0.1
        if self.turn % 2 == 0:
            self.guard.update(self.hero)
        tile = LEVEL[self.hero.pos.y][self.hero.pos.x]
        if tile == "~" or self.hero.pos == self.guard.pos:
            self.hero.hp -= 1
        if self.hero.pos in self.coins:
            self.coins.remove(self.hero.pos)
            reward += 1
        won = tile == "E" and not self.coins
        return self.look(), reward + 10 * won, won or self.hero.hp <= 0, self.turn >= 80, {"won": won}
