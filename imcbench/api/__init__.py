"""What the commands do, as Python functions. They join the engine to the reports."""
