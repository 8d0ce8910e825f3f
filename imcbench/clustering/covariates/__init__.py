"""Covariates and survival: read, matched to the samples, and tested against the clusters."""
