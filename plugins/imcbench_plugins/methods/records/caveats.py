"""Weaknesses that several methods share. docs/tuning.md has the evidence."""

SPARSE_COUNTS = "Without the front pca, it can be near chance on sparse word counts."
HELD_BACK = "It gains from more steps than the cap of 40 CPU seconds on Scene-15 allows."
