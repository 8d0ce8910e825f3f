"""Weaknesses that several methods share. docs/tuning.md has the evidence."""

HELD_BACK = "It gains from more steps than the cap of 40 CPU seconds on Scene-15 allows."
