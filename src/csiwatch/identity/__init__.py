"""Who walked: walks, their encoders and the open-set decision."""
