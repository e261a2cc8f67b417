"""Pure functions from views to plotly figures, as plain dicts."""
