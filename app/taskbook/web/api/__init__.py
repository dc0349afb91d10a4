"""The JSON API, for terminals and scripts."""

from fastapi import APIRouter

from taskbook.web.api import books, entry, models, records

router = APIRouter(prefix="/api/v1")
for module in (books, entry, records, models):
    router.include_router(module.router)
