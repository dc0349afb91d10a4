import csv
import json
import random
import subprocess
import sys

import httpx
import numpy as np
import pytest

from tests.support.samples import demo_table
from tests.support.site import PASSWORD, Api, Visitor, eventually


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.mark.sqlite_only
def test_import_train_and_ask_predict_unseen_concrete(taskbook, tmp_path):
    rows, target = demo_table("concrete"), "compressive_strength"
    random.Random(0).shuffle(rows)
    seen, unseen = (
        write_csv(tmp_path / "seen.csv", rows[:721]),
        write_csv(tmp_path / "unseen.csv", rows[721:]),
    )

    taskbook("import", "concrete", seen, "--target", target)
    run = json.loads(taskbook("train", "concrete", "--json").stdout)
    answers = list(
        map(json.loads, taskbook("ask", "concrete", unseen, "--json").stdout.splitlines())
    )
    table = list(csv.DictReader(taskbook("ask", "concrete", unseen).stdout.splitlines()))

    truth = np.array([float(row[target]) for row in rows[721:]])
    predicted = np.array([answer["targets"][target]["value"] for answer in answers])
    assert 1 - np.mean((truth - predicted) ** 2) / truth.var() >= 0.85
    assert (run["status"], run["records"], run["provisional"]) == ("finished", 721, True)
    assert [float(row[f"{target} (answer)"]) for row in table] == pytest.approx(predicted)
    assert [row[target] for row in table] == [row[target] for row in rows[721:]]
    lacking = write_csv(tmp_path / "lacking.csv", [{"cement": 300, "water": 150}])
    assert '"age"' in taskbook.refusal("ask", "concrete", lacking)


def test_users_and_tokens_are_made_while_a_server_runs(taskbook):
    with taskbook.running("serve", "--port", 0) as server:
        url = server.printed(r"(http://\S+)/setup/\w+")
        taskbook("user", "add", "ann", "--role", "admin", "--password-stdin", stdin=f"{PASSWORD}\n")
        token = taskbook("token", "ann").stdout.removesuffix("\n")

        with Api(url, token) as api, Visitor(url) as visitor:
            assert api.get("/books/none").status_code == 404
            assert visitor.sign_in("ann").url.path == "/"
        assert "already in use" in taskbook.refusal("serve", "--port", url.rpartition(":")[2])
    assert server.returncode == 0


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["token", "nobody"], 'no user "nobody"'),
        (["user", "add", "ann", "--role", "expert", "--password-stdin"], "8 to 256 characters"),
        (["train", "none"], 'no book "none"'),
        (["import", "soil", "absent.csv"], "No such file"),
    ],
)
def test_a_refusal_gives_its_cause_and_no_traceback(taskbook, arguments, cause):
    assert cause in taskbook.refusal(*arguments)


@pytest.mark.sqlite_only
def test_a_database_that_cannot_be_reached_is_named_without_its_password(taskbook):
    taskbook.environment["TASKBOOK_DATABASE_URL"] = "postgresql://ann:hunter2@127.0.0.1:1/none"

    message = taskbook.refusal("token", "ann")

    assert "cannot be opened" in message
    assert "hunter2" not in message


def test_the_web_process_never_loads_torch():
    script = "import sys, taskbook.cli, taskbook.server; print('torch' in sys.modules)"

    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@pytest.mark.sqlite_only
def test_the_demo_crosses_k_trains_and_answers(taskbook, settings):
    with taskbook.running("demo", "--port", 0, "--no-browser") as demo:
        url, password = demo.printed(r"(http://\S+)/books"), demo.printed(r"password (\w+)")
        with Visitor(url) as visitor:
            visitor.sign_in("operator", password)
            eventually(lambda: "simulated" in visitor.read("/books/penguins"))
            eventually(lambda: "serves It learnt" in visitor.read("/books/penguins/training"), 300)
            case = {"bill_length_mm": 47, "bill_depth_mm": 14.5, "flipper_length_mm": 218}
            answer = visitor.submit(
                "/books/penguins/ask", {f"value:{key}": x for key, x in case.items()}
            )

            assert "data-spoken>Gentoo</p>" in answer.text
            assert "provisionally" in visitor.read("/books/concrete/training")
        assert httpx.get(f"{url}/healthz").status_code == 200
    assert not settings.data.exists()
