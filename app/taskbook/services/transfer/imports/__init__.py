"""Loading a spreadsheet into a book: a set of changes, seen first, made whole, and undoable.

1. `planning` reads the file's cells as the book's fields, by the user's `choices`, into one of the
   `plans`. `pictures` decodes those that the cells name.
2. `matching` finds each row's record: by id, by reference, or by `lining_up` with earlier files.
3. `merging` compares each cell with the book, and with its `baselines` in those files' `snapshots`.
   `precedence` says which value stands.
4. `summaries` counts and lists the changes, for a preview or a dry run.
5. `staging` writes the new rows, hidden.
6. `accepting` stores a journal of the `steps` that are left, and passes the point of no return.
7. `finishing` shows the new rows in slices, and has `applying` write the updates.

`comparing` runs steps 2 and 3, and `loading` runs them all. In the browser, `uploads` first has a
worker make one of the `previews`. `history` finds imports for their pages, and `undoing` takes one
back. `endings` finishes whichever a dead process has left.
"""
