"""Terminal, HTML and spreadsheet views. They display what a result holds and compute nothing."""
