"""Kept models: making them, serving them, and watching them in service."""
