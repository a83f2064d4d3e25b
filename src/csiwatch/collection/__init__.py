"""Folders of captures: finding them and their labels, and cutting them into a data set."""
