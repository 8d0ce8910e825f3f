"""Multi-view data under the protocol: the container, masks, scaling and filling."""
