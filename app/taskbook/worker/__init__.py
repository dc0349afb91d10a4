"""What runs by itself. It meets the web process only in the database."""
