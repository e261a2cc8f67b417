"""Readable models of tables, and exact explanations of them."""
