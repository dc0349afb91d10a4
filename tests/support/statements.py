"""One cache of compiled SQL for every database that this process opens.

SQLAlchemy keeps a cache for each engine. Each test has new engines, and would spend longer on
compiling its statements than on running them.
"""

from sqlalchemy import Engine, event
from sqlalchemy.util import LRUCache


class SharedCache(LRUCache):
    """Its keys start with an engine's own dialect object, of which only the name counts here."""

    def get(self, key, default=None):
        return super().get(_by_dialect_name(key), default)

    def __setitem__(self, key, compiled):
        super().__setitem__(_by_dialect_name(key), compiled)


def _by_dialect_name(key):
    dialect, *statement = key
    return dialect.name, *statement


def share_between_engines():
    cache = SharedCache(5000)

    @event.listens_for(Engine, "engine_connect")
    def use_shared_cache(connection):
        connection.execution_options(compiled_cache=cache)
