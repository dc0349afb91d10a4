"""Answers for people: in words, beside similar cases, logged, and checked as verdicts arrive."""
