"""What people do to a finished transcript: editing it, and what is learnt from that."""
