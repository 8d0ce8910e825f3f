"""From runs.csv to a leaderboard: runs_file → entries → ranking → leaderboard."""
