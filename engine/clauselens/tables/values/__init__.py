"""From cells to numbers, dates, levels and missing values."""
