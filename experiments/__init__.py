"""What makes the shipped models and result tables."""
