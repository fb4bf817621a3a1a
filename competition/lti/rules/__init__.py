"""How a platform describes people, and how its grades compare with the points sent."""
