"""The base vocabulary, and pronunciations for new words."""
