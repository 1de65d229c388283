"""One module per result, with `summary(result) -> Table` and `blocks(result) -> list[Block]`."""
