"""A checklist on the page: the first screen of its run, and the tab that imitates a Tsetlin Machine."""
