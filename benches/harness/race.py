"""Times commands in turn. A shared machine drifts, so only neighbouring runs can be compared."""

import json
from dataclasses import dataclass, field
from statistics import median

from pytest_benchmark.fixture import BenchmarkFixture

from harness.commands import Command
from harness.process import Launch, Run

SECONDS_PER_COMMAND = 6
MAX_ROUNDS = 21
# One disturbed run cannot decide the median of three.
LEAST_OWN_ROUNDS = 3
# A peer that is slower than this needs no warm-up, and is measured once for all cases.
SLOW_SECONDS = 1.5


@dataclass(frozen=True)
class Sample:
    seconds: float
    work_seconds: float | None
    """The time after imports, from a command that reports it."""
    peak_mib: float
    figure: float | None = None
    """What a command measured of itself."""


@dataclass
class Timing:
    name: str
    samples: list[Sample] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return median(sample.seconds for sample in self.samples)

    @property
    def work_seconds(self) -> float | None:
        reported = [sample.work_seconds for sample in self.samples if sample.work_seconds]
        return median(reported) if reported else None

    @property
    def peak_mib(self) -> float:
        return max(sample.peak_mib for sample in self.samples)

    @property
    def figure(self) -> float:
        return median(sample.figure for sample in self.samples)

    def best_run(self) -> "Timing":
        return Timing(self.name, [min(self.samples, key=lambda sample: sample.seconds)])


class Track:
    """Holds the races of one run, so that they can share their slow rivals."""

    def __init__(self, launch: Launch, max_rounds: int) -> None:
        self._launch = launch
        self._max_rounds = max_rounds
        self._slow: dict[str, Timing] = {}

    def race(self, benchmark: BenchmarkFixture, ours: Command, *rivals: Command) -> list[Timing]:
        """One timing for each command, in the order given. `benchmark` records `ours`."""
        rounds = self._rounds_for(ours, self._sample(ours), LEAST_OWN_ROUNDS)
        timings: list[Timing] = []
        due: list[list[tuple[Command, Timing]]] = [[] for _ in range(rounds)]
        for rival in rivals:
            timing, remaining = self._enter(rival)
            timings.append(timing)
            # A rival with fewer rounds than ours has them spread over the whole race.
            for turn in range(remaining):
                due[(2 * turn + 1) * rounds // (2 * remaining)].append((rival, timing))
        own = self._drive(benchmark, ours, due)
        self._slow |= {timing.name: timing for timing in timings if timing.seconds > SLOW_SECONDS}
        return [own, *timings]

    def once(self, benchmark: BenchmarkFixture, ours: Command) -> Timing:
        """A single run, which is enough to learn the peak memory."""
        return self._drive(benchmark, ours, [[]])

    def _enter(self, rival: Command) -> tuple[Timing, int]:
        """The rival's timing so far, and how many more rounds it is to run."""
        if rival.name in self._slow:
            return self._slow[rival.name], 0
        first = self._sample(rival)
        kept = [first] if first.seconds > SLOW_SECONDS else []
        return Timing(rival.name, kept), self._rounds_for(rival, first) - len(kept)

    def _drive(
        self, benchmark: BenchmarkFixture, ours: Command, due: list[list[tuple[Command, Timing]]]
    ) -> Timing:
        turns = iter(due)
        runs: list[Run] = []
        own = Timing(ours.name)

        def let_rivals_run() -> None:
            for rival, timing in next(turns):
                timing.samples.append(self._sample(rival))
            ours.prepare()

        benchmark.pedantic(
            lambda: runs.append(self._run(ours)),
            setup=let_rivals_run,
            teardown=lambda: own.samples.append(_verified(ours, runs.pop())),
            rounds=len(due),
        )
        return own

    def _rounds_for(self, command: Command, sample: Sample, least: int = 1) -> int:
        rounds = max(least, command.least_rounds, round(SECONDS_PER_COMMAND / sample.seconds))
        return min(self._max_rounds, rounds)

    def _sample(self, command: Command) -> Sample:
        command.prepare()
        return _verified(command, self._run(command))

    def _run(self, command: Command) -> Run:
        return self._launch([str(part) for part in command.argv], command.verify is not None)


def _verified(command: Command, run: Run) -> Sample:
    assert run.status in command.statuses, f"{command.name} failed:\n{run.stderr}"
    report = {}
    if command.verify:
        assert run.stdout, f"{command.name} printed nothing:\n{run.stderr}"
        report = json.loads(run.stdout)
        try:
            command.verify(report)
        except AssertionError as error:
            raise AssertionError(f"{command.name} gave a wrong answer: {error}") from None
    seconds = run.seconds - report.get("untimed_seconds", 0)
    return Sample(seconds, report.get("work_seconds"), run.peak_mib, report.get("figure"))
