"""The values that the server passes around: requests, runs, moments, studies and a run's rows."""
