"""The convolutional Tsetlin Machine, for pictures and signals. Its kernels compile when first used."""
