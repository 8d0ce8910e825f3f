"""Makes raw values fit to cluster: each view by its kind, wild samples, and batches."""
