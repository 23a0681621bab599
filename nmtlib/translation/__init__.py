"""Saved models, and translating text with them."""
