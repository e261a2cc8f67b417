"""The worker that trains, the places where it runs, and the supervisor that keeps it going."""
