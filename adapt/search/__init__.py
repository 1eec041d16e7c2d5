"""Finding related documents."""
