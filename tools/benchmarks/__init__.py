"""What tools/bench runs."""
