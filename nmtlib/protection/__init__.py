"""Keeping names, numbers and addresses safe from a model that would misspell them.

A model reads a mark in place of each, and writes the mark where the span belongs. It learns that
from training pairs in which spans that stand on both sides were swapped for marks.
"""
