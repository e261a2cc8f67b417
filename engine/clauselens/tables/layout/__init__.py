"""Where the table is in a grid of cells: titles, the header, totals and footnotes."""
