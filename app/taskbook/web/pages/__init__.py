"""Pages for people. Each module serves one part of the navigation."""

from fastapi import APIRouter

from taskbook.web.pages import (
    accounts,
    accumulation,
    ask,
    design,
    health,
    home,
    imports,
    label,
    record,
    settings,
    table,
    terminal_app,
    terminals,
    training,
    users,
)

router = APIRouter()
for module in (
    home,
    accounts,
    users,
    design,
    accumulation,
    training,
    label,
    ask,
    table,
    health,
    imports,
    # After those, as its paths would match theirs.
    record,
    terminals,
    terminal_app,
    settings,
):
    router.include_router(module.router)
