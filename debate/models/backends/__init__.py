"""A file or folder for each kind of model. `registry.py` lists them."""
