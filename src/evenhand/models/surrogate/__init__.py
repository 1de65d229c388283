"""The network that Evenhand trains where there is no model, or none that it can look inside."""

from evenhand.errors import require

require("torch", "torch")
