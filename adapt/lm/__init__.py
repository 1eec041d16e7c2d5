"""Back-off n-gram language models: reading, estimating, mixing and writing."""
