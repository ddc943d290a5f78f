"""What Limpet needs of the operating system: threads, other processes, the disk and the desktop."""
