"""Places new samples in the clusters, and saves the model that does so."""
