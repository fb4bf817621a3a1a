"""Background work. Only this package opens hidden labels."""
