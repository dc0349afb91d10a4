"""A book's register of subjects: its list, its doubles, and what terminals hold of it."""
