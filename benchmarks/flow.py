"""Tests What if against an event simulation that shares no code with it.

A random team works for four to six weeks, and the product measures that history. What if dates
some more usable records after a change of the team, and the simulation goes on with that change.

    python -m benchmarks.flow [FIRST_SEED [SCENARIOS]]
"""

import math
import random
import sys
from collections import defaultdict
from dataclasses import replace
from statistics import fmean

import numpy as np

from benchmarks.common import print_table
from benchmarks.simulated_team import DAY, HOUR, Rules, Simulation, Worker
from taskbook.methods import arrivals
from taskbook.methods.flow import Entry
from taskbook.services.insights.progress import measuring, team
from taskbook.services.insights.progress.history import History, Votes
from taskbook.services.insights.progress.team import TeamChange
from taskbook.services.insights.progress.timestamps import EntryTimes, VerdictTimes
from taskbook.spec.policy import Policy
from taskbook.spec.staffing import Staffing

# The model was developed on the seeds below this one.
FIRST_REPORTED_SEED = 2000
LONGEST = 1000 * DAY
CHANGES = {
    "nothing": TeamChange(),
    "a terminal more": TeamChange(terminals=1),
    "a terminal fewer": TeamChange(terminals=-1),
    "an expert more": TeamChange(experts=1),
    "an expert fewer": TeamChange(experts=-1),
    "two more of each": TeamChange(terminals=2, experts=2),
}
RULES = {
    "one vote": lambda draw: Rules(),
    "two votes, with disputes": lambda draw: Rules(2, hard_share=draw.uniform(0, 0.2)),
    "three votes": lambda draw: Rules(3),
    "stop at agreement": lambda draw: Rules(3, True, hard_share=draw.uniform(0.1, 0.4)),
    "late facts": lambda draw: Rules(
        fact_days=draw.uniform(2, 12), lost_share=draw.uniform(0, 0.3)
    ),
}


def random_team(draw, rules):
    """Return a team whose experts have from 0.4 to 2.5 times the hours that entry calls for."""
    has_backlog = not rules.fact_days and draw.random() < 0.5
    simulation = Simulation(draw, rules, imported=draw.randint(300, 2000) if has_backlog else 0)
    days = draw.choice([5, 5, 6, 7])
    for _ in range(draw.randint(2, 5)):
        simulation.add_terminal(Worker(draw.uniform(7, 9), 8, days, draw.uniform(0.5, 1.5) * HOUR))
    if rules.fact_days:
        return simulation
    votes_a_week = sum(terminal.a_week for terminal in simulation.terminals) * rules.quorum
    hours = votes_a_week * draw.choice([0.4, 0.6, 0.8, 1.2, 1.6, 2.5]) * 180 / HOUR / 5
    shares = [draw.uniform(1, 4) for _ in range(rules.quorum + draw.randint(1, 2))]
    for share in shares:
        simulation.add_expert(Worker(draw.uniform(8, 14), hours * share / sum(shares), 5, 180))
    return simulation


def history_of(simulation):
    """Return what the book's tables would hold."""
    cases = simulation.cases
    entered = np.array([case.entered for case in cases])
    terminals = np.array([case.terminal for case in cases], dtype=float)
    settled = np.array([case.settled for case in cases], dtype=float)
    is_timed = ~np.isnan(terminals)
    is_usable = ~np.isnan(settled)
    everywhere = np.ones(is_usable.sum(), dtype=bool)
    votes = [
        (time, expert, number, is_waiting, seconds)
        for number, case in enumerate(cases)
        for is_waiting in [case.settled is None and not case.is_disputed]
        for time, expert, seconds in case.votes
        if is_waiting or time >= simulation.now - arrivals.HISTORY
    ]
    times, experts, numbers, waiting, seconds = np.array(votes).reshape(-1, 5).T
    return History(
        now=simulation.now,
        entries=EntryTimes(entered, entered, terminals, is_timed, np.zeros(len(cases))),
        verdicts=VerdictTimes(
            times=settled[is_usable],
            entry_times=entered[is_usable],
            is_timed=is_timed[is_usable],
            is_fact=everywhere if simulation.rules.fact_days else ~everywhere,
            was_awaited=everywhere,
            dates=settled[is_usable],
        ),
        votes=Votes(times, experts, numbers, waiting > 0, seconds),
        unsettled=len(cases) - simulation.usable,
        disputes=sum(case.is_disputed for case in cases),
        experts=len(simulation.experts),
        voter_ids=range(len(simulation.experts)),
    )


def measure(simulation, gives_hours):
    """Return the product's model of the flow. The admin may have given the experts' mean hours."""
    rules = simulation.rules
    plan = None
    if gives_hours and simulation.experts:
        hours = fmean(expert.hours * expert.days for expert in simulation.experts)
        plan = Staffing(experts=len(simulation.experts), expert_hours_a_week=hours)
    policy = Policy(quorum=rules.quorum, stop_at_agreement=rules.stop_at_agreement, plan=plan)
    history = history_of(simulation)
    logs = list(history.entries.by_terminal().values())
    entry = Entry.of(arrivals.measure_pace(logs, history.now))
    return measuring.of_history(history, policy, entry, measuring.verdict_pace(history))


def change_workers(workers, count, add):
    """Add workers of the mean pace, or take away the middle one, as What if says that it does."""
    if not (workers and count):
        return
    mean = fmean(worker.a_week for worker in workers)
    usual = sorted(workers, key=lambda worker: worker.a_week)[len(workers) // 2]
    usual.has_left = count < 0
    for _ in range(count):
        add(replace(usual, hours=usual.hours * mean / usual.a_week, next_new=0))


def scenario(seed):
    """Return the scenario's groups, and What if's relative error without and with hours given."""
    draw = random.Random(seed)
    kind = draw.choice(list(RULES))
    simulation = random_team(draw, RULES[kind](draw))
    name = draw.choice([name for name in CHANGES if simulation.experts or "expert" not in name])
    change = CHANGES[name]
    simulation.run(until=draw.uniform(28, 42) * DAY)
    start = simulation.now
    records = simulation.usable + draw.randint(600, 2500)
    flows = [measure(simulation, gives_hours) for gives_hours in (False, True)]

    change_workers(simulation.terminals, change.terminals, simulation.add_terminal)
    change_workers(simulation.experts, change.experts, simulation.add_expert)
    simulation.run(until=start + LONGEST, usable=records)
    truth = simulation.now - start if simulation.usable >= records else math.nan
    errors = [team.wait_for(flow, records, change).seconds / truth - 1 for flow in flows]
    return [f"Verdicts: {kind}", f"Change: {name}", f"Limit: {flows[0].basis}"], errors


def main(first_seed=FIRST_REPORTED_SEED, scenarios=400):
    errors_by_group = defaultdict(list)
    for seed in range(first_seed, first_seed + scenarios):
        groups, errors = scenario(seed)
        for group in ["All", *groups]:
            errors_by_group[group].append(np.nan_to_num(np.abs(errors), nan=math.inf))
    rows = [
        [group, len(errors), *np.mean(np.less_equal(errors, 0.1), 0), np.median(errors, 0)[0]]
        for group, errors in sorted(errors_by_group.items())
    ]
    print_table(["Scenarios", "Count", "Within 10%", "With hours given", "Median error"], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
