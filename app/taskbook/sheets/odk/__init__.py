"""Reads what KoboToolbox and ODK Central export into the book of their form.

`headers` finds each column's question, and `answers` reads its cells. `repeats` adds the rows of
further sheets, which our own workbooks have too. `submissions` runs them all. `media` finds each
submission's photos.
"""
