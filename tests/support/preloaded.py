"""What the fork server of `forked.py` loads once, for all the processes that it starts."""

from importlib import import_module

from taskbook import memory

MODULES = """
    scipy.optimize structlog taskbook.cli.commands taskbook.server.run taskbook.training.follow_up
    tests.support.forked
"""

with memory.loading_libraries():
    for name in MODULES.split():
        import_module(name)
    import_module("taskbook.services.jobs.registry").kinds()
    import_module("sqlalchemy.orm").configure_mappers()
