"""A working system to look at: real tables, entered and labelled by simulated people."""
