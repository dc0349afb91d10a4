"""What the serving model has learnt, for an expert to check.

`analysis` is the job. It takes effects from `curves`, along the `axes` of numbers, choices and
`dates`, and from the `words` of `notes`. Both go by `judging`. It takes rules from `finding`, made
of `conditions`. `report` is what is stored. `copying` gives the book a rule.
"""
