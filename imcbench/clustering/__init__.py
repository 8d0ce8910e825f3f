"""For one's own data: clusters, the evidence for them, and placing new samples."""
