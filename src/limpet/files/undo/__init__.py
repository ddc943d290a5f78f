"""Taking back what a write or a command did to files."""
