"""The Tsetlin Machine: its automata, its two recipes and its scikit-learn estimators."""
