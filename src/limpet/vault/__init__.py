"""The owner's secrets: keys, the passphrase, and telling secrets from other settings."""
