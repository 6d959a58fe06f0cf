"""On-line learning of unrealizable tasks: theory and simulation.

``lib.committee``, ``lib.hebbian`` and ``lib.recycled`` hold the numerics, ``lib.papers`` the
formulas as printed and the claims checked against them, and ``lib.display`` the book's figures.
"""

from lib._storage import load, save

__version__ = "0.5.0"
__all__ = ["save", "load"]
