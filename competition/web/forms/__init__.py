"""Forms parse what people type. The actions judge it."""
