"""Everything in one file: making it by the clock, taking it off the machine, and restoring it."""
