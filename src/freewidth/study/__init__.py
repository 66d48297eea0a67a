"""The published study, rerun through the public API and checked by `verification`."""
