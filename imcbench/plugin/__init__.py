"""What plugins register, how they are found, and how a record leads to its code."""
