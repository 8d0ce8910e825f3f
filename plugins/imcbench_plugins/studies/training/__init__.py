"""Studies of how a method learns. They suit any method that offers what they need."""
