"""Spreadsheets in and out, as people really save them. Knows no database.

A file is read in these steps:

1. `decoding` and `delimited` turn a text file into a grid of cells. `workbook` does so for one
   sheet, whose number `formats` count.
2. `header_row` finds the header, and `headings` each column's name, title and unit.
3. `remarks` and `summaries` pick out the rows that are no records. `layout` runs steps 2 and 3.
4. `table` runs the steps so far, and gives named columns.
5. `inference` proposes a book for the table, if there is none yet.
6. `rows` matches the columns to the book's fields, and each field reads its own through `columns`.

`archives` reads a ZIP or a folder: its `members` are a sheet, or `level_folders`, and an `album`.
`writing` goes the other way, and `echo` gives a user's file back with columns added.
"""
