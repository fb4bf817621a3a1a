"""The core: a competition from the upload of its table to the reveal of its private board.

It covers set-up, teams, submissions, boards, repairs and background work. It imports no other
subject, and calls them through `hooks`. Each layer imports only those before it: `rules`, `reads`,
`actions`, `responses`, and then `pages`, `api` and `jobs`.

To start, follow one submission: `actions.submissions` accepts it, `jobs.score` scores it,
`actions.standings` puts it on the board, and `reads.boards` reads that.
"""
