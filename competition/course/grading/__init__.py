"""Points follow from facts: `evidence` reads them, and `outcome` gives each student's points.

`scores`, `holds`, `assessing` and `arithmetic` are its steps. `differences` compares two outcomes
for a preview, `stored` and `own` serve a student's page, and `changes` their history.
"""
