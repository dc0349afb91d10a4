"""The server's routes, and which of them have answered a request without refusing it."""

from fastapi.routing import iter_route_contexts
from starlette.routing import compile_path

from taskbook.web.app import create_app


class Routes:
    def __init__(self, db):
        self.patterns = {
            f"{method} {route.path}": compile_path(route.path)[0]
            for route in iter_route_contexts(create_app(db).routes)
            for method in sorted(route.methods or ())
            if method != "HEAD" or "GET" not in route.methods
        }
        self.timed = set()

    def name_of(self, method, path):
        """Return the route that takes this request, or None for a static file."""
        names = (name for name in self.patterns if name.startswith(f"{method} "))
        return next((name for name in names if self.patterns[name].match(path)), None)

    def follow(self, client):
        """Note the routes that this client reaches from now on, and return it."""
        client.timeout = 3600
        client.event_hooks = {"response": [self._note]}
        return client

    def _note(self, response):
        if not response.is_error:
            self.timed.add(self.name_of(response.request.method, response.request.url.path))

    def untimed(self):
        return [name for name in self.patterns if name not in self.timed]
