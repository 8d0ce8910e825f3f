"""The record of a run, runs.csv, and the rules by which rows join a leaderboard."""
