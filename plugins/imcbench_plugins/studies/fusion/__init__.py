"""The experiments of the fusion-penalty paper, and its guarantee."""
