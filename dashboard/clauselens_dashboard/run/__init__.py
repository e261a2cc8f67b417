"""The Run page: its live view, its tabs, and the socket that keeps them current."""
