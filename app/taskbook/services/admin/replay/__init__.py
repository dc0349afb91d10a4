"""Repeating in a backup what was revoked and erased after it. `replaying` is the way in."""
