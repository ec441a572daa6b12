"""Curves and boxes."""
