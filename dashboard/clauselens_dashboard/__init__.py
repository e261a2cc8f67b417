"""The pages that show a model while it learns."""
