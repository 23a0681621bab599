"""Sentence pairs: reading, fetching, cleaning, splitting and describing them."""
