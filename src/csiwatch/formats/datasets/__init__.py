"""CSI as researchers publish it: arrays in NumPy, MATLAB and HDF5 files, and tables."""
