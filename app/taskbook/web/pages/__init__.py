"""Pages for people. Each module serves one part of the navigation."""

from fastapi import APIRouter

from taskbook.web.pages import (
    accounts,
    accumulation,
    ask,
    design,
    fuzzy,
    health,
    home,
    imports,
    label,
    models,
    panel,
    planner,
    ranking,
    record,
    reference,
    series,
    server,
    settings,
    stages,
    table,
    terminal_app,
    terminals,
    training,
    users,
    wording,
)

router = APIRouter()
# A path that ends in a record's id must come after the fixed paths beside it.
for module in (
    home,
    accounts,
    users,
    server,
    planner,
    design,
    accumulation,
    stages,
    training,
    models,
    panel,
    label,
    ask,
    ranking,
    fuzzy,
    series,
    wording,
    reference,
    table,
    health,
    imports,
    record,
    terminals,
    terminal_app,
    settings,
):
    router.include_router(module.router)
