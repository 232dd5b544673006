"""A dirty customer list with its truth, to try things on."""

from onefold.generation.customers import generate

__all__ = ["generate"]
