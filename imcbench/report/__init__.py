"""From runs.csv to reports: runs_file → entries → parts, with their ranks → text and figures."""
