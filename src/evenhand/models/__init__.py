"""One small Model interface, an adapter per framework, and the surrogate."""
