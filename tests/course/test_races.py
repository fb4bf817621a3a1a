"""Overlapping claims, on PostgreSQL: SQLite lets one writer in at a time whatever the code does."""

from concurrent.futures import ThreadPoolExecutor

from tests.course.classes import class_list, rows
from tests.live import Server
from tests.world import table

RIVALS, ROUNDS = 4, 5


def test_one_student_is_one_account_and_one_account_one_student(postgres, tmp_path):
    with (
        Server(tmp_path, env={"DATABASE_URL": postgres.new_database()}) as server,
        ThreadPoolExecutor(RIVALS) as pool,
    ):
        organizer, *people = server.people(1 + ROUNDS * (RIVALS + 1), organizer=True)
        at = f"competitions/{organizer.launch(table())['slug']}"
        organizer.post(f"{at}/roster/", files={"file": class_list(*range(1, len(people) + 1))})
        invitations = rows(organizer.call("GET", f"{at}/invitations.csv").content)
        tokens = [row["link"].split("/")[-2] for row in invitations]

        def claim(who, token):
            return who.call("POST", "roster/accept/", data={"token": token}).status_code

        for _ in range(ROUNDS):
            for claimants, links in (
                ([people.pop() for _ in range(RIVALS)], [tokens.pop()] * RIVALS),
                ([people.pop()] * RIVALS, [tokens.pop() for _ in range(RIVALS)]),
            ):
                assert sorted(pool.map(claim, claimants, links)) == [200] + [409] * (RIVALS - 1)

        students = organizer.get(f"{at}/roster/")["results"]
        assert sum(student["user_id"] is not None for student in students) == 2 * ROUNDS
