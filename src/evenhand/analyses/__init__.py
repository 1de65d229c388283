"""One module or folder per analysis: its Options, its Result and its `run`."""
