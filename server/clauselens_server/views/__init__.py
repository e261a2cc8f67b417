"""What can be seen of a model: pure, cached functions of a run's rows and a snapshot. Data only."""
