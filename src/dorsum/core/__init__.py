"""The types that every other part of Dorsum shares."""
