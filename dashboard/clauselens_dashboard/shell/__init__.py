"""What every page stands on: routing, building blocks, callbacks and uploads."""
