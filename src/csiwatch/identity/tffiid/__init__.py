"""TFF-IID (Cui and others). Training needs PyTorch; inference needs only NumPy."""
