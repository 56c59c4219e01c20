"""The compiled round of `auto`: optimism under its current model, and when to fit a new one."""

import math
from typing import NamedTuple

import numpy as np

from contextual_agents.gp import fitting
from contextual_agents.gp.ledger import CLOSED, HELD, PENDING, Archive, Decisions
from contextual_agents.jit import Record, compiled, helper, record
from contextual_envs.checks import MAX_HORIZON, Floats

_LEVEL, _LEVEL_GROWTH = 0.7, 0.6  # of the bonus, in posterior variances
_DOUBT, _FAR_BEHIND, _HANDFUL = 6.0, 2.0, 8.0  # the level's extra growth, from where, for how few
_CHANCE = 3.0  # standard errors of a cell's mean residual that count as luck
_INSURANCE, _LEAST_INSURED = 1.4, 0.01  # the latter is a variance, for rewards with no noise
_FEW_IN_FLIGHT = 2.0  # rewards on their way, below which pending decisions are ignored
_THINNING = 512  # of decisions this many rounds old, every second one stands for two, and so on
_LONG_AGO, _NEVER = -MAX_HORIZON, 2**62


@helper
def _level(leaders: float, own: float) -> float:
    """The squared bonus in posterior variances, from how many rewards two estimates are worth."""
    behind = math.log(1 + leaders / (1 + own))
    # Lock-in comes from a handful of unlucky rewards, so a verdict that rests on few is doubted.
    few = own / (1 + own) / (1 + own / _HANDFUL)
    return _LEVEL + _LEVEL_GROWTH * behind + _DOUBT * few * max(behind - _FAR_BEHIND, 0.0)


@compiled
class AutoRule(NamedTuple):
    model: fitting.Model
    decisions: Decisions
    archive: Archive
    # The next refit comes at `due` rewards, or from `earliest` on if an arm's have doubled.
    # Pending decisions before round `counted` are already counted on.
    marks: Record

    @classmethod
    def new(cls, n_arms: int, d: int, window: int) -> AutoRule:
        first = min(max(n_arms, 4), 24)
        decisions = Decisions.new(n_arms, d, window)
        marks = record(due=first, earliest=first, counted=_LONG_AGO)
        return cls(fitting.unfitted(n_arms, d), decisions, Archive.new(d, first), marks)

    def choose(self, x: Floats, clock: Record, rng: np.random.Generator) -> int:
        decisions = self.decisions
        start = int(rng.random() * len(decisions.tallies))  # ties go to the first arm from here
        slot = decisions.slot(clock.round - decisions.window - 1, HELD) if decisions.window else -1
        if slot >= 0:  # its window has just closed
            held = decisions.ring[slot]
            self.learn(
                decisions.contexts[slot], held.arm, held.reward, slot, decisions.window, clock
            )
        # An arm tried only where it is poor can look flat, so every arm is due a few more tries.
        neglected, tallies = self.least_played(start), decisions.tallies
        due = math.log(max(decisions.totals.rewards / len(tallies), 1.0))
        if not self.model.units.scale or tallies[neglected].played < due:
            return neglected
        self.count_on_pending(clock)
        return self.most_promising(x, start, clock)

    def played(self, x: Floats, arm: int, round: int, clock: Record) -> None:
        self.decisions.open(x, arm, round, clock)

    def update(
        self, x: Floats, arm: int, reward: float, round: int, delay: int, clock: Record
    ) -> None:
        slot = self.decisions.slot(round, PENDING)
        if slot >= 0 and clock.round - round <= self.decisions.window:
            # Only successes come this early, so this one waits for the failures of its time.
            decision = self.decisions.ring[slot]
            decision.status, decision.reward = HELD, reward
        else:
            self.learn(x, arm, reward, slot, max(delay, self.decisions.window), clock)

    def estimates(self, x: Floats, clock: Record, means: Floats) -> None:
        units, posterior = self.model.units, self.model.posterior
        posterior.locate(x, 0, len(means))
        for arm in range(len(means)):
            tally = self.decisions.tallies[arm]
            if not tally.observed:
                means[arm] = math.nan
            elif units.scale:
                means[arm] = units.offset + units.scale * posterior.arms[arm].mean
            else:
                means[arm] = tally.total / tally.observed

    def learn(
        self, x: Floats, arm: int, reward: float, slot: int, delay: int, clock: Record
    ) -> None:
        self.archive.keep(self.decisions.totals.rewards, x, arm, reward)
        fresh = self.decisions.close(slot, arm, reward, delay)
        if self.model.units.scale:
            self.model.take(x, arm, reward, fresh)
        due = self.marks.earliest if self.decisions.has_doubled(arm) else self.marks.due
        if self.decisions.totals.rewards >= due:
            clock.upkeep = True

    def least_played(self, start: int) -> int:
        tallies, best = self.decisions.tallies, start
        for step in range(len(tallies)):
            arm = (start + step) % len(tallies)
            if tallies[arm].played < tallies[best].played:
                best = arm
        return best

    def count_on_pending(self, clock: Record) -> None:
        """Narrow the bonus by the rewards that are likely to be on their way."""
        decisions, delay = self.decisions, self.decisions.delay()
        ripe = max(1 - delay / max(clock.played, 1), 1e-9)
        if delay * decisions.totals.rewards < _FEW_IN_FLIGHT * ripe * clock.played:
            return
        reach = min(len(decisions.ring), 2 + int(2 * delay))
        for round in range(max(self.marks.counted, clock.round - reach), clock.round):
            slot = max(decisions.slot(round, PENDING), decisions.slot(round, HELD))
            if slot >= 0:
                hope = decisions.count_on(slot, ripe)
                stride = 1 + (clock.round - round) // _THINNING
                if round % stride == 0:
                    arm = decisions.ring[slot].arm
                    self.model.take(decisions.contexts[slot], arm, math.nan, hope * stride)
        self.marks.counted = clock.round

    def most_promising(self, x: Floats, start: int, clock: Record) -> int:
        posterior, audit, tallies = self.model.posterior, self.model.audit, self.decisions.tallies
        n_arms, rewards = len(tallies), self.decisions.totals.rewards
        posterior.locate(x, 0, n_arms)
        usual = posterior.noise * audit.place(x)
        leader = start
        for arm in range(n_arms):
            if posterior.arms[arm].mean > posterior.arms[leader].mean:
                leader = arm
        budget = _INSURANCE * math.sqrt((posterior.noise + _LEAST_INSURED) * rewards) / n_arms
        best, top, experience = leader, -math.inf, 0.0
        for step in range(n_arms):
            arm = leader + step - (n_arms if leader + step >= n_arms else 0)
            noise, variance = usual * audit.loudness.arms[arm], posterior.variance(arm) + 1e-100
            if arm == leader:
                experience = min(noise / variance, rewards)
            if not tallies[arm].observed and tallies[arm].played * n_arms > clock.played + n_arms:
                continue  # an arm that has never answered gets no more than an even share
            level = _level(experience, noise / variance)
            surplus, coverage = audit.verdict(arm, math.sqrt(noise) * _CHANCE)
            insurance = budget / (1 + (tallies[arm].hoped + coverage) / 2)
            score = posterior.arms[arm].mean + max(math.sqrt(level * variance), surplus, insurance)
            if score > top:
                best, top = arm, score
        return best

    def upkeep(self, clock: Record) -> AutoRule:
        rewards = int(self.decisions.totals["rewards"])
        contexts, arms, paid = self.archive
        model = fitting.refit(self.model, contexts[:rewards], arms[:rewards], paid[:rewards])
        # With many covariates a fit is dearer, and a few more rewards change it less.
        growth = 3.0 if rewards >= 500 else 1.25 if contexts.shape[1] <= 16 else 1.6
        archive = self.archive.grown(int(rewards * growth) + 1)
        due, earliest = len(archive.rewards), int(min(growth, 1.4) * rewards)
        if due <= rewards:  # the archive is full: the last refit, unless all rewards were equal
            due = _NEVER if model.units.scale else 2 * rewards
            earliest = due
        self.marks["due"], self.marks["earliest"] = due, min(earliest, due)
        self.marks["counted"] = _LONG_AGO
        self.decisions.tallies["fitted"] = self.decisions.tallies["observed"]
        self.decisions.drop_hopes()
        return self._replace(model=model, archive=archive)

    def restart(self, clock: Record) -> None:
        self.decisions.ring["status"] = CLOSED
        self.decisions.tallies["played"] = self.decisions.tallies["observed"]
        self.decisions.drop_hopes()
        self.model.drop_hopes()
        self.marks["counted"] = _LONG_AGO
