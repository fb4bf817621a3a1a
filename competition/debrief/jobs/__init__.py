"""Computing a debrief and drawing its charts, after the reveal."""
