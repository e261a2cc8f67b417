"""The readable recipe: a step curve for each useful feature, and a few rules for what curves cannot say."""
