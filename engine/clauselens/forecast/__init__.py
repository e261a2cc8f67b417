"""From series over time to a table of lags that a regressor can learn, and from its answers back."""
