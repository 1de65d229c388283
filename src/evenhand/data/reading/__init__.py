"""Tables as people save them: delimited text, Parquet, Excel, JSON Lines and pickled DataFrames."""

from evenhand.data.reading.options import ReadOptions
from evenhand.data.reading.table import TableFile, TypesChanged

__all__ = ["ReadOptions", "TableFile", "TypesChanged"]
