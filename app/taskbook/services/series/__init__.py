"""Books of readings over time: later readings are their facts, and windows their examples."""
