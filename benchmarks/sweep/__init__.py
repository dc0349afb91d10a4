"""Every page, route and command, in a usual book and in two that are ten times its size."""
