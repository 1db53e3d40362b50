"""Reading the files that users bring: tables, curves and prices."""
