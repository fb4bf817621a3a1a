"""Reading the class's debrief and a team's look back, and writing the starter notebook."""
