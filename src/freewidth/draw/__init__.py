"""The draw among equally good selections, with chances as equal as the quota allows."""
