"""Spreadsheets in and out, as people really save them. Knows no database."""
