"""From the text of cells to typed columns: numbers, dates and the rest."""
