"""HTTP: pages for people, and the API. A route turns a request into a service call."""
