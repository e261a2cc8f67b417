"""The joint model: smooth curves, and many rules that the classes share, all fitted in one regression."""
