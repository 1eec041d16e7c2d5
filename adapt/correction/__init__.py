"""Putting rare words right in a finished transcript."""
