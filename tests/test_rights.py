"""Walks every route as every kind of caller. A new route fails here until it is listed."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from tests.support.site import new_record

ADMINS = {"admin", "book admin"}
EXPERTS = ADMINS | {"expert"}
OPERATORS = ADMINS | {"operator"}
MEMBERS = EXPERTS | OPERATORS | {"viewer"}
USERS = MEMBERS | {"outsider"}
ANYONE = USERS | {"terminal", "other terminal", "nobody"}

API = "/api/v1/books/{slug}"
BOOK = "/books/{slug}"
SUBJECTS = f"{BOOK}/records/subjects"
ALLOWED = [
    (
        ANYONE,
        f"""GET /healthz, GET /readyz, GET /api/v1/openapi.json, GET /manual, GET /manual/{{name}},
        GET /manual/images/{{name}},
        GET /sign-in, POST /sign-in, GET /signed-in,
        GET /reference, GET /trust, GET /terminal/worker.js, GET /terminal/{{slug}}/,
        GET /terminal/{{slug}}/manifest.json, POST {API}/enrolments, POST /sign-out,
        POST {API}/contact/standing""",
    ),
    # These need a secret that no caller here has, or a certificate that this server lacks.
    (
        set(),
        """GET /setup/{secret}, POST /setup/{secret}, GET /password/{secret},
        POST /password/{secret}, GET /e/{code}, GET /trust/taskbook.crt, GET /metrics,
        GET /demo/{secret}/{name}""",
    ),
    # The token is in the path. Each caller puts their own there.
    (
        {"terminal", "other terminal"},
        """GET /odk/{token}/formList, GET /odk/{token}/forms/{version}/form.xml,
        GET /odk/{token}/forms/{version}/manifest, GET /odk/{token}/files/{digest},
        HEAD /odk/{token}/submission, POST /odk/{token}/submission""",
    ),
    (
        USERS,
        """GET /, GET /planner, GET /account, POST /account, POST /account/tokens,
        POST /account/revoke""",
    ),
    (
        {"admin"},
        """POST /api/v1/books, GET /new-book, POST /new-book, GET /users, POST /users,
        POST /new-book/lists,
        POST /users/reset, POST /users/disable, GET /imports, POST /imports, GET /users/access,
        POST /users/access, GET /status, POST /status/backups, GET /audit,
        GET /new-form, POST /new-form, GET /status/backups/{backup_id}, GET /status/ledger,
        GET /status/recovery-key, POST /status/recovery-key, GET /status/recovery-key/new""",
    ),
    (MEMBERS | {"terminal"}, f"GET {API}, POST {API}/answers, GET {API}/model, GET {API}/series"),
    (
        MEMBERS,
        f"""GET {API}/accumulation, GET {API}/goal, GET {API}/runs,
        GET {BOOK}, GET {BOOK}/overview, GET {BOOK}/progress, GET {BOOK}/training,
        GET {BOOK}/ask, POST {BOOK}/ask, GET {BOOK}/progress/what-if, GET {BOOK}/progress/stages,
        GET {BOOK}/progress/enough, GET {BOOK}/training/model, GET {BOOK}/training/compare,
        GET {BOOK}/training/live, GET {BOOK}/training/{{run_id}}/card, GET {BOOK}/ask/file,
        POST {BOOK}/ask/file, GET {BOOK}/ask/questions, POST {BOOK}/ask/questions,
        POST {BOOK}/ask/questions/{{uuid}}/remarks, POST {BOOK}/ask/questions/{{uuid}}/withdraw,
        GET {BOOK}/ask/photos/{{digest}}, GET {BOOK}/progress/takeover,
        GET {BOOK}/media/{{digest}}, GET {BOOK}/ask/series, GET {BOOK}/photo-reading,
        GET {BOOK}/rework""",
    ),
    (
        OPERATORS | {"terminal"},
        f"""POST {API}/records, POST {API}/records/{{uuid}}/revisions, POST {API}/contact,
        POST {API}/contact/answers, POST {API}/contact/copies, GET {API}/attachment""",
    ),
    ({"terminal"}, f"POST {API}/contact/subjects"),
    (
        ADMINS,
        f"""GET {BOOK}/progress/staffing, POST {BOOK}/progress/staffing,
        POST {BOOK}/progress/staffing/remove""",
    ),
    (
        EXPERTS,
        f"GET {SUBJECTS}, GET {SUBJECTS}/{{subject_id}}, GET {BOOK}/records/{{uuid}}/subject",
    ),
    (
        ADMINS,
        f"""GET {SUBJECTS}/new, POST {SUBJECTS}/new, POST {SUBJECTS}/from-records,
        POST {SUBJECTS}/edit, POST {SUBJECTS}/retire, GET {SUBJECTS}/doubles, POST {SUBJECTS}/merge,
        POST {SUBJECTS}/unmerge, POST {SUBJECTS}/upload, GET {SUBJECTS}/import,
        POST {SUBJECTS}/import, POST {SUBJECTS}/import/cancel, GET {SUBJECTS}/phones,
        POST {SUBJECTS}/phones, GET {SUBJECTS}/labels""",
    ),
    (ADMINS, f"POST {BOOK}/progress/takeover/rate"),
    (
        EXPERTS,
        f"""GET {BOOK}/records/count, GET {BOOK}/records/shown, POST {BOOK}/records/views,
        POST {BOOK}/records/views/{{view_id}}/delete, GET {BOOK}/records/reports,
        GET {BOOK}/records/reports/download, GET {BOOK}/records/map, GET {BOOK}/records/monthly""",
    ),
    (
        ADMINS,
        f"""GET {BOOK}/records/{{uuid}}/cell, POST {BOOK}/records/{{uuid}}/cell,
        GET {BOOK}/design/kind, POST {BOOK}/design/kind, GET {BOOK}/settings/book,
        POST {BOOK}/settings/book/archive""",
    ),
    ({"admin"}, f"POST {BOOK}/settings/book/copy, POST {BOOK}/settings/book/delete"),
    (OPERATORS, f"GET {BOOK}/terminals/this-browser, POST {BOOK}/terminals/this-browser"),
    (
        EXPERTS,
        f"""GET {API}/records/{{uuid}}, POST {API}/labels, GET {BOOK}/label,
        GET {BOOK}/label/{{uuid}}, POST {BOOK}/label/{{uuid}}, POST {BOOK}/label/{{uuid}}/undo,
        GET {BOOK}/records, GET {BOOK}/records/{{uuid}}, POST {BOOK}/records/{{uuid}}/send-back,
        GET {BOOK}/records/{{uuid}}/photos/{{digest}}, GET {BOOK}/records/health,
        GET {BOOK}/records/{{uuid}}/file, POST {BOOK}/records/{{uuid}}/to-experts,
        POST {BOOK}/label/filter, GET {BOOK}/label/questions, POST {BOOK}/label/{{uuid}}/remarks,
        GET {API}/disputes, POST {API}/rulings, DELETE {API}/records/{{uuid}}/labels/{{label_id}},
        GET {BOOK}/label/gallery, POST {BOOK}/label/gallery, POST {BOOK}/label/gallery/undo,
        GET {BOOK}/label/mine, GET {BOOK}/label/{{uuid}}/ruling,
        POST {BOOK}/label/{{uuid}}/ruling,
        GET {BOOK}/label/second-look, GET {BOOK}/label/agreement, GET {BOOK}/label/disputes,
        POST {BOOK}/label/disputes, GET {BOOK}/label/rules, POST {BOOK}/label/rules,
        GET {BOOK}/ask/ranking, POST {BOOK}/ask/ranking, GET {BOOK}/ask/fuzzy,
        POST {BOOK}/ask/fuzzy, GET {BOOK}/training/learnt, POST {BOOK}/training/learnt,
        GET {API}/export, GET {API}/learnt, POST {API}/learnt/rules""",
    ),
    (
        ADMINS,
        f"""POST {API}/versions, PUT {API}/members/{{name}}, DELETE {API}/members/{{name}},
        POST {API}/terminals, DELETE {API}/terminals/{{terminal_id}}, POST {API}/runs,
        POST {API}/runs/{{run_id}}/cancel, GET {BOOK}/design, POST {BOOK}/design,
        GET {BOOK}/design/form, POST {BOOK}/design/form,
        GET {BOOK}/design/review, POST {BOOK}/design/publish, POST {BOOK}/design/discard,
        POST {BOOK}/design/lists,
        POST {BOOK}/training, POST {BOOK}/training/{{run_id}}/cancel,
        POST {BOOK}/records/{{uuid}}, POST {BOOK}/records/{{uuid}}/conflicts/{{conflict_id}},
        GET {BOOK}/terminals, POST {BOOK}/terminals, POST {BOOK}/terminals/rescue,
        GET {BOOK}/terminals/invitations/{{code}}, GET {BOOK}/terminals/sheets/{{key}},
        GET {BOOK}/terminals/sheets, POST {BOOK}/terminals/sheets,
        POST {BOOK}/terminals/sheets/unenrolled,
        POST {BOOK}/terminals/{{terminal_id}}/invite, POST {BOOK}/terminals/{{terminal_id}}/revoke,
        GET {BOOK}/terminals/collect, POST {BOOK}/terminals/collect,
        POST {BOOK}/terminals/{{terminal_id}}/collect, GET {BOOK}/records/flagged,
        POST {BOOK}/records/{{uuid}}/accept, GET {BOOK}/records/{{uuid}}/sent.xml,
        POST {BOOK}/progress/takeover/on, POST {BOOK}/progress/takeover/off,
        POST {BOOK}/progress/takeover/audit,
        GET {BOOK}/label/parts, POST {BOOK}/label/parts,
        POST {BOOK}/label/parts/{{part_id}}/take-back,
        GET {BOOK}/settings, POST {BOOK}/settings, POST {BOOK}/settings/members,
        GET {API}/policy, PATCH {API}/policy, GET {BOOK}/settings/audit,
        POST {BOOK}/progress/enough,
        POST {BOOK}/records, POST {BOOK}/erase, GET {BOOK}/export,
        GET {BOOK}/records/erasure, POST {BOOK}/records/erasure/release,
        POST {BOOK}/records/erasure/earlier,
        GET {BOOK}/training/{{run_id}}/dataset, GET {BOOK}/records/imports,
        POST {BOOK}/records/imports, GET {BOOK}/records/results,
        POST {BOOK}/records/results/discard, GET /imports/{{import_id}},
        POST /imports/{{import_id}}, POST /imports/{{import_id}}/undo,
        POST /imports/{{import_id}}/cancel, POST {BOOK}/training/old-models/delete,
        GET {API}/xlsform, GET {BOOK}/design/xlsform,
        GET {BOOK}/progress/alerts, POST {BOOK}/progress/alerts, POST {BOOK}/progress/webhook,
        POST {BOOK}/progress/alerts/secret, POST {BOOK}/progress/alerts/test,
        POST {BOOK}/progress/alerts/addresses, POST {BOOK}/progress/alerts/addresses/remove,
        POST {API}/runs/{{run_id}}/serve, POST {BOOK}/training/{{run_id}}/serve,
        GET {BOOK}/training/recipes, POST {BOOK}/training/recipes, GET {BOOK}/ask/wording,
        GET {BOOK}/ask/costs, POST {BOOK}/ask/costs, POST {BOOK}/ask/costs/save,
        POST {BOOK}/ask/wording, GET {BOOK}/training/{{run_id}}/model.onnx,
        POST {BOOK}/records/{{uuid}}/facts, POST {BOOK}/records/{{uuid}}/facts/take-back,
        POST {BOOK}/records/{{uuid}}/facts/move, POST {BOOK}/records/{{uuid}}/facts/undo,
        GET {BOOK}/records/results/{{result_id}}, POST {BOOK}/records/results/{{result_id}}/edit,
        POST {BOOK}/records/results/{{result_id}}/assign,
        POST {BOOK}/records/results/{{result_id}}/discard,
        GET {BOOK}/records/imports/{{import_id}}/conflicts,
        POST {BOOK}/records/imports/{{import_id}}/conflicts,
        POST {BOOK}/records/imports/{{import_id}}/conflicts/all,
        POST {BOOK}/ask/ranking/index, POST {BOOK}/ask/series,
        POST {BOOK}/ask/series/stop""",
    ),
]
ROUTES = {route.strip(): callers for callers, listed in ALLOWED for route in listed.split(",")}


@pytest.mark.sqlite_only
def test_every_route_is_listed(site):
    served = {
        f"{method} {route.path}"
        for route in iter_route_contexts(site.app.routes)
        for method in route.methods or ()
        if method != "HEAD" or "GET" not in route.methods
    }

    assert served == set(ROUTES)


def was_admitted(response, route):
    """Return False if the caller was refused, sent to sign in, or told that nothing is there."""
    if response.status_code == 404:
        hides_the_book = "no part in it" in response.text
        needs_a_secret = not ROUTES[route]
        return not (hides_the_book or needs_a_secret)
    if response.headers.get("location", "").startswith("/sign-in"):
        return route == "POST /sign-out"
    return response.status_code not in (401, 403)


def test_each_route_admits_exactly_those_with_the_right(site, book):
    other = site.create_book(slug="other")
    apis = {
        "admin": book.admin,
        "terminal": book.terminal(),
        "other terminal": other.terminal(),
        "nobody": site.api(None),
        "outsider": other.member("outsider"),
        "book admin": book.member("book admin", "viewer"),
    } | {role: book.member(role, role) for role in ("expert", "operator", "viewer")}
    book.admin.call("PUT", "/members/book admin", {"role": "admin"})
    other.admin.call("PUT", "/members/outsider", {"role": "admin"})
    visitors = {caller: site.visitor(caller if caller in USERS else None) for caller in apis}
    csrf = {caller: visitor.csrf() for caller, visitor in visitors.items()}
    record = new_record()
    apis["terminal"].submit(record)
    book.set_policy(offline_answers=True)
    visitors["admin"].submit("/books/soil/records/imports", files={"file": ("a.csv", b"ph\n1")})
    real_names = {"slug": "soil", "import_id": "1", "uuid": record["id"]}

    def send(caller, route):
        method, pattern = route.split()
        names = real_names | {"token": apis[caller].token or "none"}
        path = re.sub(r"{(\w+)}", lambda name: names.get(name[1], "999"), pattern)
        if path.startswith("/api/"):
            response = apis[caller].request(method, site.url + path, json={})
        else:
            form = {"csrf": csrf[caller]} if method == "POST" else None
            response = visitors[caller].request(method, path, data=form, follow_redirects=False)
        assert response.status_code < 500, (caller, route)
        return response

    # Signing out goes last, for the others' sake.
    for route in sorted(ROUTES, key=lambda route: route == "POST /sign-out"):
        admitted = {caller for caller in apis if was_admitted(send(caller, route), route)}
        assert admitted == ROUTES[route], route
