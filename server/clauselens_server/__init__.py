"""The HTTP API, the store and the workers that train."""
