"""Pictures with boxes. Each form reads its annotations, and `detection` makes the source."""
