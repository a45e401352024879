"""A3C: its trainer, and the RMSProp that its workers share."""
