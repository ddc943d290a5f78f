"""The owner's files, for whatever touches them: access that follows no link, labels, and undo."""
