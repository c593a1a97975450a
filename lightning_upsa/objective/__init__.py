"""What makes a candidate good, one term a file."""
