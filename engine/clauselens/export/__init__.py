"""Models as files and as code."""
