"""Networks trained to stand in for a table's decisions, or to mimic a model that cannot be looked inside."""

from evenhand.analyses.surrogate.imitation import mimic
from evenhand.analyses.surrogate.table import stand_in

__all__ = ["mimic", "stand_in"]
