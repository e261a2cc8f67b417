"""Tsetlin Machines that other libraries have trained, as models of ours. We import none of them."""
