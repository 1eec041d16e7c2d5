"""What users bring, as words: readers, the tokeniser, spoken forms and queries."""
