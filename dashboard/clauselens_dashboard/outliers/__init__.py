"""The Run page of a run that finds unusual rows."""
