"""What the commands on leaderboards do, as Python functions. They join engine and reports."""
