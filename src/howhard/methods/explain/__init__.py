"""Explain difficulty with a short list of plain sentences."""
