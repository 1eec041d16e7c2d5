"""A static web site on which an archive can be searched and played."""
