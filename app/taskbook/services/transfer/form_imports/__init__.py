"""Makes an XLSForm or an XForm into a book, or into its next version.

1. `packs` sorts the files that were given into the form and its attachments.
2. `proposals` reads the form, with `forms/reading/`, and works out the spec that it would give.
3. `publishing` stores that, with the XForm and the attachments.
4. `standing` says what a book's form lacks, and what Taskbook's own terminal cannot do of it.
"""
