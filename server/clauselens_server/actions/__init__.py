"""What an analyst does with a trained model: steering it, and scoring with it."""
