"""The base classes, data types, errors and hooks behind the names in `monitor`."""
