"""Tongue tracking in ultrasound."""
