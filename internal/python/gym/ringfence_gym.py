"""Serves one Gymnasium environment. A request carries all that is needed to restore its states."""

# ruff: noqa: B905 (Python 3.9 has no strict zip)
from __future__ import annotations

import functools
import gc
import itertools
import math
import struct
from collections.abc import Callable
from typing import NamedTuple

import ringfence_chance as chance
from ringfence_causes import refusal, unrepeatable
from ringfence_replay import Copy, Stable, prepare
from ringfence_rounding import nudged, unround
from ringfence_snapshot import Snapshots, Unfaithful
from ringfence_trial import bits, examine, same_end
from ringfence_wire import Faults, Header, Numbers, Reply, alive, escalate, rows


class Question(NamedTuple):
    """Actions to take from a state, which has a snapshot, a trail or both."""

    snapshot: bytes
    trail: bytes
    actions: Numbers


# A job takes actions on a copy, and returns its result as bits.
Job = Callable[[Copy, Numbers], bytes]


def cut(body: bytes, sizes: list[int]) -> list[bytes]:
    """Return pieces of the sizes, and then the rest."""
    ends = [*itertools.accumulate(sizes, initial=0), len(body)]
    return [body[start:end] for start, end in zip(ends, ends[1:])]


class Server:
    def __init__(self, recipe: Header) -> None:
        self.recipe = recipe
        self.stable = Stable(recipe, Copy(recipe), recipe["independent"])
        self.state_size, self.action_size = self.stable.scratch.size, len(self.stable.scratch.ranges)
        self.doubt, self.noise = chance.Doubt(), itertools.count(1 << 32)
        self.probe: Copy | None = None
        if not recipe["replay"]:
            # Resets have a copy of their own, so that nothing restored can leak into a start.
            self.starter = Snapshots(self.stable.scratch, recipe["moving"])
            self.stepper = Snapshots(Copy(recipe), recipe["moving"])
        gc.freeze()

    def reset(self, seeds: list[int], replay: bool) -> Reply:
        starts, snapshots = [], []
        for seed in alive(seeds):
            starts.append(bits(self.stable.borrow().reset(seed)))
            snapshots.append(b"" if replay else self.starter.save())
            if not replay:
                check_constant(self.starter)
        return {"sizes": list(map(len, snapshots))}, b"".join(snapshots + starts)

    def step(self, header: Header, body: bytes) -> Reply:
        *pieces, actions = cut(body, header["sizes"])
        questions = list(map(Question, pieces[::2], pieces[1::2], rows(actions, self.action_size)))
        faults, snapshots = Faults(self.state_size), []
        job = functools.partial(one_step, faults)
        if header["replay"]:
            outcomes, snapshots = [], [b""] * len(questions)
            for question in alive(questions):
                copy = self.stable.take(question.trail)
                outcome, drew = watch(copy, job, question.actions)
                self.stable.keep(copy, question.trail + bits(question.actions), outcome.endswith(bits([0, 0])))
                outcomes.append(outcome)
                if drew:
                    self.repeat(job, [question], [outcome], 1)
        else:
            outcomes = self.restored(job, questions, 1, lambda: snapshots.append(self.stepper.save()))
        for lane in header["checks"]:
            self.check_by_replay(job, questions[lane], outcomes[lane])
        reply, body = faults.reply(b"".join(snapshots + outcomes))
        return {**reply, "sizes": list(map(len, snapshots))}, body

    def score(self, header: Header, body: bytes) -> Reply:
        snapshot, trail, candidates = cut(body, header["sizes"])
        questions = [Question(snapshot, trail, row) for row in rows(candidates, header["blocks"] * self.action_size)]
        steps = header["blocks"] * header["hold"]

        def job(copy: Copy, actions: Numbers) -> bytes:
            try:
                return bits(total_reward(copy, actions, header["hold"], header["left"]))
            except Exception as error:
                escalate(error)
                return bits([math.nan, 0])

        if header["replay"]:
            results = []
            for question in alive(questions):
                result, drew = watch(self.stable.borrow().replay(trail), job, question.actions)
                results.append(result)
                if drew:
                    self.repeat(job, [question], [result], steps)
        else:
            results = self.restored(job, questions, steps, lambda: None)
        return {}, b"".join([result[:8] for result in results] + [result[8:] for result in results])

    def nudge(self, header: Header, body: bytes) -> Reply:
        snapshot, trail, action = cut(body, header["sizes"])
        faults = Faults(self.state_size)
        copy = self.stepper.load(snapshot) if snapshot else self.stable.borrow().replay(trail)
        with nudged(copy, header["shift"], header["seed"]):
            return faults.reply(one_step(faults, copy, *rows(action, self.action_size)))

    def unround(self, _header: Header, trail: bytes) -> Reply:
        self.stable.borrow()  # where instances share state, the live ones lose theirs
        # It has a copy of its own, in case the environment keeps something that it made while widened.
        self.probe = self.probe or Copy(self.recipe)
        return {}, bits(unround(self.probe, trail, self.recipe["rounds"]))

    def restored(self, job: Job, questions: list[Question], steps: int, after: Callable[[], None]) -> list[bytes]:
        """Answer questions from their snapshots."""
        generators = chance.watched + self.stepper.copy.inner + self.stepper.spares
        before, results = chance.mark(generators), []
        for question in alive(questions):
            results.append(job(self.stepper.load(question.snapshot), question.actions))
            after()
        check_constant(self.stepper)
        if chance.mark(generators) != before:
            self.repeat(job, questions, results, steps)
        return results

    def repeat(self, job: Job, questions: list[Question], results: list[bytes], steps: int) -> None:
        """Answer again, with other random numbers, questions that drew some."""
        for _ in range(self.doubt.repeats(len(questions) * steps)):
            for question, result in alive(zip(questions, results)):
                copy = self.stepper.load(question.snapshot) if question.snapshot else self.replayed(question)
                if (again := job(copy, question.actions)) != result:
                    evidence = "from one state, the same actions gave different results"
                    raise unrepeatable(evidence, same_end(result, again))

    def replayed(self, question: Question) -> Copy:
        return self.stable.borrow().replay(question.trail, next(self.noise))

    def check_by_replay(self, job: Job, question: Question, result: bytes) -> None:
        """Catch, however late, the noise that no generator shows and the state that no snapshot holds."""
        again = job(self.replayed(question), question.actions)
        if again == result:
            return
        steps = len(question.trail) // (8 * self.action_size)
        if not question.snapshot or any(job(self.replayed(question), question.actions) != again for _ in range(8)):
            evidence = f"the same seed and actions gave different results after about {steps} steps"
            raise unrepeatable(evidence, same_end(result, again))
        raise refusal(
            f"a restored state and a replay of its actions parted after about {steps} steps: the "
            f"simulator is stochastic, or keeps state outside its attributes, which needs the knob restore=replay"
        )


def one_step(faults: Faults, copy: Copy, action: Numbers) -> bytes:
    try:
        return bits(copy.step(action))
    except Exception as error:
        return bits((*faults.outcome(error), 0))


def watch(copy: Copy, job: Job, actions: Numbers) -> tuple[bytes, bool]:
    """Return the result of a job, and whether it drew random numbers."""
    generators = copy.generators()
    before = chance.mark(generators)
    return job(copy, actions), chance.mark(generators) != before


def check_constant(snapshots: Snapshots) -> None:
    for key in snapshots.moved():
        raise Unfaithful(f"its large attribute {key.partition('.')[2]} changed late")


def total_reward(copy: Copy, actions: Numbers, hold: int, left: int) -> tuple[float, int]:
    """Return a candidate's score, and the steps after which it was truncated, or 0. The time limit allows `left`."""
    total, steps, size = 0.0, 0, len(copy.ranges)
    for start in range(0, len(actions), size):
        action = actions[start : start + size]
        for _ in range(hold):
            outcome = copy.step(action)
            if not all(map(math.isfinite, outcome)):
                return math.nan, 0
            reward, terminated, truncated = outcome[-3:]
            total += reward
            steps += 1
            if truncated or steps == left:
                return total, steps
            if terminated:
                return total, 0
    return total, 0


server: Server


def handle(header: Header, body: bytes) -> Reply:
    global server
    op = header["op"]
    if op == "open":
        prepare(header["recipe"])
        findings = examine(header["recipe"]) if header["examine"] else {}
        server = Server(header["recipe"])
        return findings, b""
    try:
        if op == "reset":
            return server.reset([seed for (seed,) in struct.iter_unpack("Q", body)], header["replay"])
        operations = {"step": server.step, "score": server.score, "nudge": server.nudge, "unround": server.unround}
        return operations[op](header, body)
    except Unfaithful as error:
        return {"unfaithful": str(error)}, b""
