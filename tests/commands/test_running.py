"""`taskbook serve` and `taskbook demo`."""

import json
import subprocess
import sys
from textwrap import dedent

import httpx
import pytest

from tests.support.site import Visitor, eventually
from tests.walk.desks import forms_on


@pytest.mark.sqlite_only
def test_the_logs_are_json_and_hold_no_secret(taskbook):
    taskbook.environment["TASKBOOK_LOG_REQUESTS"] = "true"
    with taskbook.running("serve", "--port", 0) as server:
        link = server.printed(r"(http://\S+/setup/\w+)")
        with Visitor(link) as visitor:
            visitor.get(link).raise_for_status()
        assert "Workers: 1" in taskbook("status").stdout

    lines = [line for line in server.log.read_text().splitlines() if line.startswith("{")]
    request = json.loads(lines[0])
    assert request.items() >= {"route": "/setup/{secret}", "status": 200, "level": "info"}.items()
    secret = link.rpartition("/")[2]
    assert secret not in "".join(lines)


def test_the_web_process_never_loads_torch():
    script = dedent("""
        import sys, taskbook.cli.commands, taskbook.server.run
        from taskbook.services.jobs import registry
        registry.kinds()
        print(bool({"torch", "transformers", "huggingface_hub"} & set(sys.modules)))""")

    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@pytest.mark.sqlite_only
@pytest.mark.long
def test_the_demo_crosses_k_trains_and_answers(taskbook, settings):
    with taskbook.running_forked("demo", "--port", 0, "--no-browser") as demo:
        links = {name: demo.printed(rf"(http://\S+/{name})\n") for name in ("expert", "operator")}
        url = links["expert"].partition("/demo/")[0]
        with Visitor(url) as visitor:
            assert visitor.get(f"/demo/{'0' * 48}/admin").status_code == 404
            assert visitor.get(links["operator"]).url.path == "/terminal/penguins/"
            assert "With 3 more verdicts" in visitor.read("/books/penguins/overview")
            queue = visitor.get(links["expert"])
            for _ in range(3):
                [form] = forms_on(queue, r"/books/penguins/label/[0-9a-f-]{36}")
                queue = visitor.submit(form[0], form[1] | {"value:species": "Gentoo"})
            eventually(lambda: "serves It learnt" in visitor.read("/books/penguins/training"), 300)
            case = {"bill_length_mm": 47, "bill_depth_mm": 14.5, "flipper_length_mm": 218}
            answer = visitor.submit(
                "/books/penguins/ask", {f"value:{key}": value for key, value in case.items()}
            )

            assert "data-spoken>Gentoo</p>" in answer.text
            eventually(lambda: "provisionally" in visitor.read("/books/concrete/training"), 300)
        assert httpx.get(f"{url}/healthz").status_code == 200
    assert not settings.data.exists()
