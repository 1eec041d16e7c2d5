"""Measuring word selection, language models and recognition against references."""
