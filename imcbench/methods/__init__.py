"""Finding, preparing, fitting, tuning and checking a method. Both products use it."""
