"""The Set-up page: what was read from a file, and the choices before training."""
