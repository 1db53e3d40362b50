"""Writing files safely: whole files, SQLite files and exported tables."""
