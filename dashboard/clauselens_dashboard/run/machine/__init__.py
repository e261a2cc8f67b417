"""The Machine tab: is the Tsetlin Machine learning well, and how?"""
