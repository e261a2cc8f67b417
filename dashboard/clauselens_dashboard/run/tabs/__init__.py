"""The tabs under the live view."""
