"""Showing what an adaptation did: the HTML report and `explain`."""
