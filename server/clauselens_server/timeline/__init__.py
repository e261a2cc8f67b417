"""Each run's present state and its past moments, and the viewers who follow them."""
