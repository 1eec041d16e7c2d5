"""The local web page on which people check and fix captions."""
