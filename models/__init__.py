"""Trained weights and statistics; README.md in this folder is their model card."""
