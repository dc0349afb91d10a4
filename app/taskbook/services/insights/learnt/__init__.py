"""What the serving model has learnt, for an expert to check.

`analysis` is the job. It takes effects from `curves`, along the `axes` of the parameters, and rules
from `finding`, made of `conditions`. `report` is what is stored. `copying` gives the book a rule.
"""
