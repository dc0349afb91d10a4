"""What a book's records come to: counts, rates and means, a map, and the report of a month."""
