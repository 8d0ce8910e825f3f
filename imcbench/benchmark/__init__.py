"""The referee: commands, the engine that runs grids, their results and reports."""
