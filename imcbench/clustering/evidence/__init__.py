"""Whether the clusters can be trusted, and what sets them apart."""
