"""From options to a grid of runs, through supervised workers, into the store and the records."""
