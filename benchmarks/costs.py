"""Processor time for the most frequent work, beside 0.2.0: `python -m benchmarks.costs`.

300 teams are on the board, and a submission has 10,000 rows. Requests come at a steady rate that
both versions hold. The time is that of all the server's processes, with what they use at rest.
The versions take turns, so that a busy machine slows both.
"""

import asyncio
import json
import statistics
import time

from benchmarks import versions
from benchmarks.footprint import cpu_seconds
from benchmarks.rush import TEAMS, exchange, in_both_versions

ROUNDS, SECONDS = 3, 2


async def submission(rush, number):
    pk, _, _ = await rush.upload(time.time())
    assert pk, rush.statuses
    return pk


async def board(rush, number):
    token, _ = rush.people[number % TEAMS]
    head = (
        f"GET /api/v1/competitions/{rush.slug}/leaderboard/public/?page_size={TEAMS} HTTP/1.1\r\n"
        f"Authorization: Bearer {token}"
    )
    _, _, content = await exchange(rush.server.port, head)
    assert len(json.loads(content)["results"]) == TEAMS


async def poll(rush, number):
    _, session = rush.people[number % TEAMS]
    status, _, _ = await exchange(rush.server.port, rush.poll_head(session))
    assert status == 200, status


# What is measured, and how many a second.
WORK = {
    "A submission, from upload to board": (submission, 30),
    f"The board through the API, {TEAMS} rows": (board, 30),
    "A board page's poll": (poll, 100),
}


async def milliseconds_each(rush, work, rate):
    async def on_time(number):
        await asyncio.sleep(number / rate)
        return await work(rush, number)

    before = cpu_seconds(rush.server)
    done = await asyncio.gather(*map(on_time, range(int(rate * SECONDS))))
    if work is submission:
        assert rush.organizer.outcome(max(done))["status"] == "scored"
    return 1000 * (cpu_seconds(rush.server) - before) / len(done)


def main():
    with in_both_versions(people=TEAMS) as rushes:
        for rush in rushes:
            asyncio.run(rush.fill_board())
        for what, (work, rate) in WORK.items():
            rounds = [
                [asyncio.run(milliseconds_each(rush, work, rate)) for rush in rushes]
                for _ in range(ROUNDS)
            ]
            versions.compare(what, *map(statistics.median, zip(*rounds, strict=True)), "ms")


if __name__ == "__main__":
    main()
