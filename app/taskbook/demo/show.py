"""Runs the demo beside its server: sets its books up, and then keeps records coming."""

import time
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from itertools import count, product
from threading import Thread

import httpx
from sqlalchemy import delete, select

from taskbook import clock
from taskbook.db import Database
from taskbook.demo import books, examples
from taskbook.demo.simulation import ApiTokens, Simulation
from taskbook.services.accounts import users
from taskbook.services.insights.progress import outlook, track_record
from taskbook.tables import Book, PastForecast, Role, User
from taskbook.web.demo import Demo

VISITORS = (Role.ADMIN, Role.EXPERT, Role.OPERATOR)
SIMULATED_EXPERT = "simulated-expert"
# The role of each member of a simulated book, by name. A visitor is named after their role.
MEMBERS = {"expert": "expert", "operator": "operator", SIMULATED_EXPERT: "expert"}
ROWS_BEFORE_THE_FIRST_RUN = 80
SECONDS_TO_WAIT_FOR_THE_RUN = 30
SECONDS_BETWEEN_POLLS = 0.2
DAYS_OF_PAST_FORECASTS = 21


class Show:
    """Plays the demo in the background, until the process ends."""

    def __init__(self, db: Database, say: Callable[[str], None], open_browser: bool) -> None:
        self.demo = Demo(toured="penguins", visitors=VISITORS)
        self._db = db
        self._say = say
        self._open_browser = open_browser

    def start(self, url: str) -> None:
        Thread(target=self._play, args=(url,), daemon=True).start()

    def _play(self, url: str) -> None:
        admin, tokens = _add_users(self._db)
        with httpx.Client(base_url=f"{url}/api/v1", timeout=60, trust_env=False) as client:
            penguins = Simulation(client, books.penguins(), tokens)
            concrete = Simulation(client, books.concrete(), tokens)
            self._say("Setting up a few weeks of history…")
            _train_early(penguins)
            penguins.play_past()
            concrete.declare(MEMBERS)
            concrete.play_past()
            _keep_past_forecasts(self._db)
            examples.load(self._db, admin)
            self._invite(url)
            _play_forever([penguins, concrete])

    def _invite(self, url: str) -> None:
        links = f"{url}/demo/{self.demo.secret}"
        self._say("The demo is ready. Each link signs you in, and the first has a short tour:")
        for name in VISITORS:
            self._say(f"  {name:<9}{links}/{name}")
        self._say("The penguins need a few more verdicts for a full model. You can give them.")
        self._say("Ctrl+C stops it, and nothing is kept.")
        if self._open_browser:
            webbrowser.open(f"{links}/{Role.ADMIN}")


def _add_users(db: Database) -> tuple[User, ApiTokens]:
    """Add the visitors and the simulated expert. Return the admin, and the simulation's tokens."""
    with db.write() as tx:
        visitors = {role: users.add(tx, None, role, role, None) for role in VISITORS}
        admin = visitors[Role.ADMIN]
        expert = users.add(tx, None, SIMULATED_EXPERT, Role.EXPERT, None)
        expert.simulated = True
        tokens = ApiTokens(
            admin=users.new_api_token(tx, None, admin),
            expert=users.new_api_token(tx, None, expert),
        )
    return admin, tokens


def _train_early(simulation: Simulation) -> None:
    """Declare a book, and let it train on part of its past, so that it has stages to show."""
    simulation.declare(MEMBERS)
    simulation.play_past(up_to=ROWS_BEFORE_THE_FIRST_RUN)
    deadline = time.monotonic() + SECONDS_TO_WAIT_FOR_THE_RUN
    while not simulation.has_trained() and time.monotonic() < deadline:
        time.sleep(SECONDS_BETWEEN_POLLS)


def _keep_past_forecasts(db: Database) -> None:
    """Store the forecasts that the scheduler would have, each from what was known on its day."""
    now = clock.now()
    days = [now - timedelta(days=ago) for ago in range(DAYS_OF_PAST_FORECASTS, 0, -1)]
    with db.write() as tx:
        tx.execute(delete(PastForecast))
        for book, day in product(tx.scalars(select(Book)).all(), days):
            track_record.keep(tx, book.id, outlook.compute(tx, book, day))


def _play_forever(simulations: list[Simulation]) -> None:
    for second in count(1):
        time.sleep(1)
        for simulation in simulations:
            if second % simulation.seconds_between_rows == 0:
                # A visitor may revoke a terminal or remove the expert. The rest goes on.
                with suppress(httpx.HTTPError):
                    simulation.play_next_row()
