"""Taskbook: declare a book, enter records, label them, and ask the model that trains itself."""
