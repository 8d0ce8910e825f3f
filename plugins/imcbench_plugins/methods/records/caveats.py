"""Weaknesses that several methods share. docs/tuning.md has the evidence."""

SPARSE_COUNTS = "Its shipped setting has no PCA step, and can be near chance on sparse word counts."
EMPTY_CLUSTERS = "With many classes, it can leave most clusters empty."
HELD_BACK = "It gains from more steps than the cap of 40 CPU seconds on Scene-15 allows."
