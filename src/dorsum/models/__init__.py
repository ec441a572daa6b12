"""Trained models and the code that runs them."""
