"""The release, which packaging also reads from here."""

__version__ = "0.1.0"
