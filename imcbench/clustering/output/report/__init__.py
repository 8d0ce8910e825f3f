"""The report of a clustering, for a reader who knows the samples but not the methods."""
