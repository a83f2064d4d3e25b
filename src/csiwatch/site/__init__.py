"""What a home keeps on disk: residents, their walks, trained weights and events."""
