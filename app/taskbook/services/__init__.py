"""What Taskbook does, as plain functions over a transaction (`tx`) that the caller commits.

A few take the `Database` instead, because they need several transactions.
"""
