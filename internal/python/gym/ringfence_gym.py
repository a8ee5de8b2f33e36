"""Serves one Gymnasium environment. A request carries all that is needed to restore its states."""

# ruff: noqa: B905 (Python 3.9 has no strict zip)
from __future__ import annotations

import contextlib
import functools
import gc
import io
import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import ringfence_chance as chance
from ringfence_causes import refusal, unrepeatable
from ringfence_judge import Judge
from ringfence_replay import SEED, Copy, CopyPool, prepare
from ringfence_rollout import GOING_ON, bits
from ringfence_rounding import nudged, unround
from ringfence_snapshot import Snapshots, Unfaithful
from ringfence_trial import examine
from ringfence_wire import Faults, Header, Numbers, Reply, alive, escalate, rows

SAVE_EVERY = 8  # steps of a run; the states between are restored by stepping again


class Question(NamedTuple):
    """Moves to make from a state, which has a snapshot, a history or both. A score has bare actions."""

    snapshot: bytes
    since: bytes  # the moves that lead from the snapshot to the state
    history: bytes
    actions: Numbers


# A job takes actions on a copy, and returns its result as bits.
Job = Callable[[Copy, Numbers], bytes]
# What to do with the copy that has just given a question its result.
Sequel = Callable[[Copy, Question, bytes], None]


class Server:
    def __init__(self, recipe: Header) -> None:
        self.recipe = recipe
        self.pool = CopyPool(recipe)
        self.state_size, self.action_size = self.pool.scratch.size, len(self.pool.scratch.ranges)
        self.move_size = self.action_size + 1
        self.outcome_size = 8 * (self.state_size + 3)
        self.probe: Copy | None = None
        if not recipe["replay"]:
            # Resets have a copy of their own, so that nothing restored can leak into a start.
            self.starter = Snapshots(self.pool.scratch, recipe["moving"])
            self.stepper = Snapshots(Copy(recipe), recipe["moving"])
        gc.freeze()

    @functools.cached_property
    def judge(self) -> Judge:
        return Judge(self.recipe)

    def decode(self, header: Header, body: bytes) -> list[Question]:
        """Pair states with actions. A score has one state for all its candidates, and a reset has no actions."""
        read = io.BytesIO(body).read
        parts = list(map(read, header["sizes"]))
        states = list(zip(parts[::3], parts[1::3], parts[2::3]))
        if "blocks" in header:
            return [Question(*states[0], actions) for actions in rows(read(), header["blocks"] * self.action_size)]
        steps = header.get("steps") or itertools.repeat(0)
        return [Question(*state, floats(read(8 * self.move_size * n))) for state, n in zip(states, steps)]

    def serve(self, header: Header, body: bytes) -> Reply:
        try:
            return getattr(self, header["op"])(header, self.decode(header, body))  # type: ignore[no-any-return]
        except chance.Unkeyed:
            self.pool.live.clear()
            raise

    def reset(self, header: Header, questions: list[Question]) -> Reply:
        starts, snapshots = [], []
        for question in alive(questions):
            starts.append(bits(self.pool.borrow().reset(*SEED.unpack(question.history))))
            if not header["replay"]:
                snapshots.append(self.starter.save())
                self.starter.check_constant()
        return {"sizes": list(map(len, snapshots))}, b"".join(snapshots + starts)

    def masks(self, _header: Header, questions: list[Question]) -> Reply:
        copies = (self.pool.live.get(question.history) or self.restore(question) for question in alive(questions))
        return {}, b"".join(bits(copy.mask()) for copy in copies)

    def step(self, header: Header, questions: list[Question]) -> Reply:
        """Take each question's actions, until they or the episode run out."""
        faults, size = Faults(self.state_size), self.move_size
        snapshots: list[bytes] = []
        latest: list[bytes] = []  # for each step of the last job, a snapshot or nothing

        def job(copy: Copy, actions: Numbers) -> bytes:
            outcomes = []
            latest.clear()
            saves = not header["replay"] and copy is self.stepper.copy
            for end in alive(range(size, len(actions) + 1, size)):
                outcomes.append(one_step(faults, copy, actions[end - size : end]))
                going_on = outcomes[-1].endswith(GOING_ON)
                is_due = len(outcomes) % SAVE_EVERY == 0 or end == len(actions)
                latest.append(self.stepper.save() if saves and going_on and is_due else b"")
                if not going_on:
                    break
            return b"".join(outcomes)

        def keep(copy: Copy, question: Question, outcomes: bytes) -> None:
            snapshots.extend(latest)
            if header["replay"]:
                self.pool.keep(copy, question.history + bits(question.actions), outcomes.endswith(GOING_ON))

        results = self.answer(job, questions, keep)
        for lane in header.get("checks", ()):
            self.check_by_replay(job, questions[lane], results[lane])
        reply, body = faults.reply(b"".join(snapshots + results))
        taken = [len(result) // self.outcome_size for result in results]
        return {**reply, "sizes": list(map(len, snapshots)), "taken": taken}, body

    def score(self, header: Header, questions: list[Question]) -> Reply:
        def job(copy: Copy, actions: Numbers) -> bytes:
            try:
                return bits(total_reward(copy, actions, header["hold"], header["keys"], header["left"]))
            except Exception as error:
                escalate(error)
                return bits([math.nan, 0])

        if questions[0].since:  # so that each candidate need not step there again
            self.restore_watched(questions[0])
            snapshot = self.stepper.save()
            questions = [question._replace(snapshot=snapshot, since=b"") for question in questions]
        results = self.answer(job, questions)
        return {}, b"".join([result[:8] for result in results] + [result[8:] for result in results])

    def nudge(self, header: Header, questions: list[Question]) -> Reply:
        faults, outcomes = Faults(self.state_size), []
        for lane, question in alive(enumerate(questions)):
            copy = self.restore_watched(question)
            with copy.watched(), nudged(copy, header["shift"], lane):
                outcomes.append(one_step(faults, copy, question.actions))
        reply, body = faults.reply(b"".join(outcomes))
        return {**reply, "taken": [1] * len(outcomes)}, body

    def unround(self, _header: Header, questions: list[Question]) -> Reply:
        self.pool.borrow()  # where instances share state, the live ones lose theirs
        # It has a copy of its own, in case the environment keeps something that it made while widened.
        self.probe = self.probe or Copy(self.recipe)
        return {}, b"".join(bits(unround(self.probe, q.history, self.recipe["rounds"])) for q in alive(questions))

    def restore(self, question: Question) -> Copy:
        if question.snapshot:
            return self.stepper.load(question.snapshot).advance(question.since)
        return self.pool.borrow().replay(question.history)

    def restore_watched(self, question: Question) -> Copy:
        with self.stepper.load(question.snapshot).watched() if question.snapshot else contextlib.nullcontext():
            return self.restore(question)

    def answer(self, job: Job, questions: list[Question], keep: Sequel | None = None) -> list[bytes]:
        """Do a job for each question."""
        results = []
        if questions[0].snapshot:
            with self.stepper.load(questions[0].snapshot).watched():
                for question in alive(questions):
                    results.append(job(self.restore(question), question.actions))
                    if keep:
                        keep(self.stepper.copy, question, results[-1])
            self.stepper.check_constant()
            return results
        for question in alive(questions):
            copy = self.pool.take(question.history) if keep else self.restore(question)
            with copy.watched():  # each reset makes new generators
                results.append(job(copy, question.actions))
            if keep:
                keep(copy, question, results[-1])
        return results

    def check_by_replay(self, job: Job, question: Question, result: bytes) -> None:
        """Catch, however late, the noise that no generator shows and the state that no snapshot holds."""

        def replay() -> bytes:
            copy = self.pool.borrow().replay(question.history)
            with copy.watched():
                return job(copy, question.actions)

        again = replay()
        if again == result:
            return
        steps = (len(question.history) // 8 + len(question.actions)) // self.move_size
        if not question.snapshot or any(replay() != again for _ in range(8)):
            raise unrepeatable(f"the same seed and actions gave different results after about {steps} steps")
        raise refusal(
            f"a restored state and a replay of its actions parted after about {steps} steps: the "
            f"simulator keeps state outside its attributes, which needs the knob restore=replay"
        )


def floats(body: bytes) -> Numbers:
    return memoryview(body).cast("d").tolist()


def one_step(faults: Faults, copy: Copy, action: Numbers) -> bytes:
    try:
        return bits(copy.step(action))
    except Exception as error:
        return bits((*faults.outcome(error), 0))


def total_reward(copy: Copy, actions: Numbers, hold: int, keys: Numbers, left: int) -> tuple[float, int]:
    """Return a candidate's score, and the steps after which it was truncated, or 0. The time limit allows `left`."""
    total, steps, size = 0.0, 0, len(copy.ranges)
    for start in range(0, len(actions), size):
        action = actions[start : start + size]
        for _ in range(hold):
            outcome = copy.step([*action, keys[steps]])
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
        findings = chance.until_keyed(lambda: examine(header["recipe"])) if header["examine"] else {}
        server = Server(header["recipe"])
        return findings, b""
    if op in ("describe", "start", "advance"):
        return getattr(server.judge, op)(header, body)  # type: ignore[no-any-return]
    try:
        return chance.until_keyed(lambda: server.serve(header, body))
    except Unfaithful as error:
        return {"unfaithful": str(error)}, b""
