"""Weaknesses that several methods share. docs/tuning.md has the evidence."""

HELD_BACK = "It gains from more steps than the cap of 40 CPU seconds on Scene-15 allows."
# Such a record has an empty preset `tuned`. Remove both when its tuning is shipped.
NOT_TUNED = "It ships no tuning yet. Unless you tune it, it runs as under preset fast."
