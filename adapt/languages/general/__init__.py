"""Every language but English, by one path that needs no table of ours."""
