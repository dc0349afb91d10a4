"""Reads an XLSForm or an XForm as a book's fields.

1. `workbooks` has pyxform make an XLSForm into an XForm.
2. `document` parses the XForm, and `nodes` joins its instance, binds and controls into one tree.
3. `kinds` says which kind of field each node is, and `questions` declares it, with `texts`,
   `choices`, `logic` and `prefilling`. The result is a `Design`, which knows of no book.
4. `succession` gives it the keys, inputs and targets of the book's earlier versions.
5. `attachments` and `roles` add the admin's files and choices, and the design becomes a spec.
"""
