"""The log: one JSON object a line on standard error, or plain text on a terminal."""

import logging
import sys
from threading import Lock

from cachetools import TTLCache, cached

from taskbook.errors import Unavailable
from taskbook.settings import Settings

log = logging.getLogger(__name__)


def start(settings: Settings, level: int = logging.INFO) -> None:
    """What a message passes as `extra` becomes fields of its line."""
    from structlog import dev, processors, stdlib

    as_text = settings.log_format == "text" or (not settings.log_format and sys.stderr.isatty())
    handler = logging.StreamHandler()
    handler.setFormatter(
        stdlib.ProcessorFormatter(
            processors=[
                processors.TimeStamper("iso", key="time"),
                stdlib.add_log_level,
                stdlib.add_logger_name,
                stdlib.ExtraAdder(),
                stdlib.ProcessorFormatter.remove_processors_meta,
                # Plain tracebacks: the richer kind shows variables, which hold users' data.
                processors.format_exc_info,
                dev.ConsoleRenderer(
                    colors=False, timestamp_key="time", exception_formatter=dev.plain_traceback
                )
                if as_text
                else processors.JSONRenderer(),
            ]
        )
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("taskbook").setLevel(level)


@cached(TTLCache(maxsize=16, ttl=30), key=str, lock=Lock())
def note_outage(outage: Unavailable) -> None:
    """Every tick and request meets the same outage, so it is told only now and then."""
    log.error("%s", outage, extra={"cause": str(outage.__cause__)})
