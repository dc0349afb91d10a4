"""Schemathesis sends what the API's own description allows, and what it forbids."""

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode

from taskbook.services.admin.backups import copying
from tests.support.kept import NEWEST, expected_of

EXAMPLES = 8


def test_no_request_meets_a_server_error(site):
    copying.restore(site.db.settings, NEWEST / "backup.zip")
    kept = expected_of(NEWEST)
    # Made-up names would stop at the first 404.
    real_names = {
        "slug": "soil",
        "uuid": kept["record"]["id"],
        "name": "expert",
        "run_id": kept["run"],
    }
    schema = schemathesis.openapi.from_dict(site.app.openapi())
    statuses = []

    def exercise(operation, mode):
        @settings(
            max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
        )
        @given(operation.as_strategy(mode))
        def send(case):
            made_up = case.path_parameters or {}
            case.path_parameters = {
                key: real_names.get(key, value) for key, value in made_up.items()
            }
            token = kept["terminal" if "/contact" in operation.path else "admin"]
            response = case.call(site.url, headers={"Authorization": f"Bearer {token}"})
            statuses.append(response.status_code)
            assert response.status_code < 500, case.as_curl_command()

        send()

    operations = [result.ok() for result in schema.get_all_operations()]
    # Revoking goes last, for the others' sake.
    for operation in sorted(operations, key=lambda operation: operation.method == "delete"):
        exercise(operation, GenerationMode.POSITIVE)
        if operation.body:
            exercise(operation, GenerationMode.NEGATIVE)

    assert {200, 201, 422} <= set(statuses)
