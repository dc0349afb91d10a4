"""XLSForms, XForms and their submissions, to and from a spec. Nothing here knows the database."""
