"""What differs from one kind of model to another, and the analyst's choices applied to a model."""
