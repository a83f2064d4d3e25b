"""What links say about a home. No threads and no I/O."""
