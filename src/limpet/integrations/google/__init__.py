"""Signing in to Google and asking it, for the mail and calendar domains. It has no tools of its own."""
