"""Many recordings: batches, on one machine or a cluster, and search by spoken word."""
