"""Image work that knows nothing of tongues."""
