"""Teaching material: the starter notebook before the close, and the debrief after the reveal.

Start at `jobs.debrief` for a debrief's statistics, `jobs.drawing` for its charts, `rules.lessons`
for its sentences, and `reads.notebook` for the starter notebook. A *gap* is by how much a
submission's public score is better than its private score. A positive gap has *flattered* it.
"""
