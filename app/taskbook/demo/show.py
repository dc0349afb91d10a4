"""Runs the demo beside its server."""

import secrets
import time
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from threading import Thread

import httpx

from taskbook.db import Database
from taskbook.demo import books
from taskbook.demo.simulation import Simulation
from taskbook.services import passwords, users
from taskbook.tables import Role

VISITORS = (Role.ADMIN, Role.EXPERT, Role.OPERATOR)
SIMULATED_EXPERT = "simulated-expert"


def start(db: Database, url: str, say: Callable[[str], None], open_browser: bool) -> None:
    Thread(target=_play, args=(db, url, say, open_browser), daemon=True).start()


def _play(db: Database, url: str, say: Callable[[str], None], open_browser: bool) -> None:
    password = secrets.token_hex(5)
    password_hash = passwords.hash_new(password)
    with db.write() as tx:
        admin, *_ = [users.add(tx, None, role, role, password_hash) for role in VISITORS]
        expert = users.add(tx, None, SIMULATED_EXPERT, Role.EXPERT, None)
        expert.simulated = True
        tokens = [users.new_api_token(tx, None, user) for user in (admin, expert)]

    members = {"expert": "expert", "operator": "operator", SIMULATED_EXPERT: "expert"}
    with httpx.Client(base_url=f"{url}/api/v1", timeout=60, trust_env=False) as client:
        simulations = [
            Simulation(client, story, *tokens) for story in (books.penguins(), books.concrete())
        ]
        for simulation in simulations:
            simulation.declare(members)
            simulation.play_history()
        say(f"The demo is at {url}/books/penguins")
        say(
            f"Sign in as {', '.join(VISITORS[:-1])} or {VISITORS[-1]}, with the password {password}"
        )
        say("From now on the simulation runs fast: the penguins reach K in about a minute.")
        say("Ctrl+C stops it, and nothing is kept.")
        if open_browser:
            webbrowser.open(f"{url}/books/penguins")
        for second in count(1):
            time.sleep(1)
            for simulation in simulations:
                # A visitor may revoke a terminal or remove the expert. The rest goes on.
                with suppress(httpx.HTTPError):
                    if second % simulation.story.seconds == 0:
                        simulation.step()
