"""Does a model in service still meet the rows, and the outcomes, that it was signed for?"""
