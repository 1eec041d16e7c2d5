"""Finding where something is said in a folder of transcripts."""
