"""The parts of one HTML file that shows a model with no server and no network."""
