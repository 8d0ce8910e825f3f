"""Multi-view data: the container, reading, downloading, masking, scaling and filling."""
