"""Speed, memory and quality targets. Each module has `measure()`, which yields Figures."""
