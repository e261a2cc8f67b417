"""From bytes to a grid of cells, with one file for each format."""
