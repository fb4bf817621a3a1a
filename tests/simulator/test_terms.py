"""A short, seeded run of the simulator. For long ones, see docs/contributing.md."""

import subprocess
import sys
from contextlib import ExitStack
from itertools import product as pairs

import hypothesis
import numpy as np
import pytest
import time_machine
from hypothesis import stateful
from hypothesis import strategies as st

from competition.core.jobs import vault
from scoring.ladder import clear_improvement
from tests.live import ROOT
from tests.simulator import running
from tests.simulator.choosing import Chooser
from tests.simulator.product import Product
from tests.simulator.steps import BLOCKS, START, Setup, Step

SHORT_RUN = hypothesis.settings(
    max_examples=3,
    stateful_step_count=running.LENGTH,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[hypothesis.Phase.generate],
    suppress_health_check=list(hypothesis.HealthCheck),
)


class Terms(stateful.RuleBasedStateMachine):
    """Hypothesis picks rules evenly, and few terms would reach a reveal. So the chooser picks."""

    def __init__(self, product):
        super().__init__()
        self.product, self.stack, self.found = product, ExitStack(), []

    @stateful.initialize(seed=st.integers(0, 10**9))
    def launch(self, seed):
        self.seed, self.chooser = seed, Chooser(seed, running.LENGTH)
        self.term = self.stack.enter_context(running.new_term(self.product, self.chooser.setup))

    @stateful.rule()
    def step(self):
        self.found = running.findings_of(self.term, self.chooser.next(self.term))

    @stateful.invariant()
    def nothing_is_wrong(self):
        assert not self.found, f"Seed {self.seed} fails:\n{running.report(self.term, self.found)}"

    def teardown(self):
        self.stack.close()


@pytest.fixture
def product(db):
    with time_machine.travel(START, tick=False) as clock:
        yield Product(clock)


def test_random_terms_keep_the_rules_and_agree_with_the_oracle(product):
    stateful.run_state_machine_as_test(lambda: Terms(product), settings=SHORT_RUN)


def test_a_product_that_forgets_an_undo_is_found_and_trimmed(product, monkeypatch):
    real = product.disqualify
    monkeypatch.setattr(
        product, "disqualify", lambda **given: given["disqualified"] and real(**given)
    )
    do, undo = ({"account": "ann", "disqualified": flag} for flag in (True, False))
    steps = [
        ("join", {"account": "ann"}),
        ("join", {"account": "bob"}),
        ("submit", {"account": "ann", "file": "f1", "wrong": (1, 3), "fate": "scored"}),
        (
            "detour",
            {
                "do": Step(START, "disqualify", do),
                "between": [],
                "undo": Step(START, "disqualify", undo),
            },
        ),
    ]
    setup = Setup("lone", ladder=False, max_finals=1, max_team_size=2, hold_reveal=False)

    def like(finding):
        return finding.check == "undoing"

    term, found = running.replay(product, setup, [Step(START, *step) for step in steps], like)
    term, found = running.trimmed(product, term, found, like)

    assert [step.kind for step in term.steps] == ["join", "submit", "detour"]
    assert {finding.check for finding in found} == {"oracle", "undoing"}


def test_any_gain_of_a_block_is_a_clear_improvement(product):
    """So the oracle needs no statistics. A swap of blocks has the largest error for its gain."""
    part = vault.public_part(product.staff.competition.revision)
    blocks = np.arange(len(part.truth))[:, None] * BLOCKS // len(part.truth)
    for new, old in pairs((0b00000, 0b00011, 0b00111, 0b11100, 0b11110), repeat=2):
        candidate, standing = (part.truth.astype(int) ^ (bits >> blocks & 1) for bits in (new, old))
        for seed in range(5):
            clear = clear_improvement(
                part.task, part.truth, candidate=candidate, standing=standing, seed=seed
            )
            assert clear == (new.bit_count() < old.bit_count())


@pytest.mark.processes
def test_the_command_plays_a_term_again():
    command = [sys.executable, "-m", "tests.simulator", "--seed", "1"]

    played = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)

    assert "Failed seeds: none" in played.stdout, played.stderr
