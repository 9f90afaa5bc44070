"""Tables in files that are read a part at a time."""
