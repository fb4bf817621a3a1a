import openpyxl
import pytest
from django.core.files.base import ContentFile

from competition.access import CourseSeat
from competition.courses.actions import class_lists
from competition.courses.rules.class_list import LeftOut
from competition.errors import Refused
from competition.models import Course, Role, User

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (17),Current Score
,,,,,Manual Posting,
    Points Possible,,,,,10.00,(read only)
"One, Student",501,007,one@example.edu,Lab 1,9.00,90.00
"Two, Student",502,,two@example.edu,Lab 2,,
"Student, Test",599,,3f2a9c,Lab 1 and Lab 2,,
"""
MOODLE = """\
"First name","Last name","ID number",Institution,"Email address","Course total (Real)"
Student,One,007,,one@example.edu,-
Student,Two,,,two@example.edu,12.50
"""


@pytest.fixture
def read():
    def read(content):
        file = ContentFile(content.encode() if isinstance(content, str) else content)
        seat = CourseSeat(Course(), User(), Role.ORGANIZER)
        return class_lists.interpret(class_lists.load(seat, file))

    return read


def values(given):
    return [student.values for student in given.students]


def test_a_canvas_export_loses_its_extra_rows_and_keeps_both_ids(read):
    given = read(CANVAS)

    assert values(given)[0] == {
        "name": "One, Student",
        "canvas_id": "501",
        "student_id": "007",
        "login": "one@example.edu",
        "email": "one@example.edu",
        "section": "Lab 1",
    }
    assert [student.line for student in given.students] == [4, 5]
    assert given.notes == ["Left out: “Student, Test” on line 6 (Canvas's test student)."]


def test_a_canvas_login_is_an_address_only_if_it_looks_like_one(read):
    given = read(CANVAS.replace("two@example.edu", "two").replace("3f2a9c", "x@example.edu"))

    assert [(v["login"], v["email"]) for v in values(given)][1] == ("two", "")


def test_canvas_with_names_in_two_columns_and_without_sis_ids(read):
    given = read("LastName,FirstName,ID,Section\nPoints Possible,,,\nOne,Student,501,A\n")

    assert values(given) == [{"name": "Student One", "canvas_id": "501", "section": "A"}]


def test_a_moodle_export(read):
    assert values(read(MOODLE)) == [
        {"name": "Student One", "student_id": "007", "email": "one@example.edu"},
        {"name": "Student Two", "student_id": "", "email": "two@example.edu"},
    ]


def test_moodle_groups_are_sections_and_the_preview_says_so(read):
    given = read("First name,Surname,Email address,Groups\nStudent,One,one@example.edu,Monday\n")

    assert values(given)[0]["section"] == "Monday"
    assert "read it as the team" in given.notes[0]


@pytest.mark.parametrize(
    ("header", "is_told"),
    [
        ("First name,Last name,Email address,Groups", True),
        ("Vorname,Nachname,E-Mail-Adresse,Gruppen", True),
        ("First name,Last name,Email address,Course total (Real)", False),
    ],
)
def test_moodles_participants_may_include_staff_and_the_preview_says_so(read, header, is_told):
    given = read(f"{header}\nTess,Teacher,tess@example.edu,\n")

    assert any("who teaches or is suspended" in note for note in given.notes) == is_told


@pytest.mark.parametrize(
    "content",
    [
        "Name,Email,ID\nÉlève Un,one@example.edu,007\n",
        "\ufeffNAME;E-Mail;student_id\r\nÉlève  Un ; one@example.edu;007\r\n;;\r\n",
        "Name,Email,ID\nÉlève Un,one@example.edu,007\n".encode("cp1252"),
        "Name\tEmail\tID\nÉlève Un\tone@example.edu\t007\n".encode("utf-16"),
        "Statistics 101\n\nName,Email,ID\nÉlève Un,one@example.edu,007\n",
        "Student No.,Name,Surname,Courriel\n007,Élève,Un,Un <one@example.edu>\n",
        "Full name,First name,Email,ID\nÉlève Un,Élève,mailto:one@example.edu,007\n",
        "Name,Email,ID,Role\nÉlève Un,one@example.edu,007,Student\nt,t@example.edu,1,Teacher\n",
    ],
)
def test_any_sheet(read, content):
    assert values(read(content)) == [
        {"name": "Élève Un", "email": "one@example.edu", "student_id": "007"}
    ]


def test_a_workbook(read, tmp_path):
    book = openpyxl.Workbook()
    for row in (["Name", "ID", "Team"], ["one", "007", 1], ["two", 20261234567, 1]):
        book.active.append(row)
    book.save(tmp_path / "list.xlsx")

    found = values(read((tmp_path / "list.xlsx").read_bytes()))

    assert [(v["student_id"], v["team"]) for v in found] == [("007", "1"), ("20261234567", "1")]


def test_what_a_spreadsheet_adds_is_taken_off(read):
    given = read('Name,ID\na,"20,261,231"\nb,２０２６\nc,20-261\nd,20\u202f262\nTotal,20263257\n')

    assert [v["student_id"] for v in values(given)] == ["20261231", "2026", "20-261", "20262"]
    assert given.notes == ["Left out: “Total” on line 6 (a summary)."]


def test_teams_that_differ_in_case_or_as_floats_are_one(read):
    given = read("Name,ID,Team\na,1,Red\nb,2,RED\nc,3,4.0\nd,4,4\n")

    assert [v["team"] for v in values(given)] == ["Red", "Red", "4", "4"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Name,Email\na,x@example.edu\nb,y@example.edu\nc,X@example.edu\n", "on lines 2 and 4"),
        ("Name,ID\na,007\nb,7\nc,007\n", "“007” is on lines 2 and 4"),
        ("Name,ID\na,1\nb,\n", "“b” on line 3 has neither"),
        ("Name,Email\na,one at example.edu\n", "on line 2 is not an e-mail address"),
        ("Name,ID\na,2.02612E+11\n", "has rounded the id on line 2"),
        (f"Name,ID\n{'a' * 201},1\n", "name on line 2 is longer"),
        ("Name,Section\na,1\n", "Add a column Email or Student ID"),
        ("a,one@example.edu\nb,two@example.edu\n", "no header"),
        ("Wer,Email\na,one@example.edu\n", "names Name"),
        ("Name,Home,Work\na,a@example.org,a@example.edu\n", "“Home” and “Work” could each be"),
        ("Student,ID,SIS Login ID\nPoints Possible,,\n", "lists no students"),
        ("Name,ID\n" + "a,1\n" * 5001, "at most 5,000"),
        ("", "empty"),
    ],
    ids=lambda value: value[:25],
)
def test_what_is_in_doubt_is_refused_with_its_place(read, content, message):
    with pytest.raises(Refused, match=message):
        read(content)


ANA = {"name": "Ana Kohl", "student_id": "11", "email": "ana@example.edu"}


@pytest.mark.parametrize(
    ("header", "student", "teacher"),
    [
        ("Vorname,Nachname,ID-Nummer,E-Mail-Adresse,Rollen", "Teilnehmer/in", "Trainer/in"),
        ("Prénom,Nom,Numéro d'identification,Adresse de courriel,Rôles", "Étudiant", "Enseignant"),
        ("Prénom,Nom de famille,Numéro d’identification,Courriel,Rôle", "", "Gestionnaire"),
        ("Nombre,Apellido(s),Número de ID,Dirección de correo,Roles", "Estudiante", "Profesor"),
        ("Nome,Sobrenome,Número de identificação,Endereço de email,Papéis", "Aluno", "Professor"),
        ("Nome,Cognome,Codice identificativo,Indirizzo email,Ruoli", "Studente", "Docente"),
        ("Voornaam,Achternaam,ID-nummer,E-mailadres,Rollen", "Leerling", "Leraar"),
        ("First name,Last name,ID number,Email address,Suspended", "", "Yes"),
        ("Vorname,Nachname,ID-Nummer,E-Mail-Adresse,Gesperrt", "", "Ja"),
        ("First Name,Last Name,Student ID,Email,Availability", "Yes", "No"),
        ("First Name,Last Name,Student ID,Email,Status", "No", "inactive"),
    ],
)
def test_teachers_and_inactive_students_are_left_out_in_any_language(
    read, header, student, teacher
):
    given = read(f"{header}\nAna,Kohl,11,ana@example.edu,{student}\nCy,Lehr,9,,{teacher}\n")

    assert values(given) == [ANA]
    assert given.left_out == [LeftOut(3, "Cy Lehr", f"{header.split(',')[-1]}: {teacher}")]


def test_brightspace_marks_are_taken_off(read):
    given = read("OrgDefinedId,Username,Last Name,First Name,End-of-Line\n#07,#ak,Kohl,Ana,#\n")

    assert values(given) == [{"name": "Ana Kohl", "student_id": "07", "login": "ak"}]
    assert given.ignored_columns == ["End-of-Line"]


@pytest.mark.parametrize(
    ("headings", "first", "second"),
    [
        ("Quiz;Quiz", "1;2", "3;4"),
        ("Notes", "write to x@example.edu", ""),
        ("Misc", "x@example.edu", ""),
        ("Notes", "x@example.edu", "y@example.edu"),
        ("Mentor", "x@example.edu", "x@example.edu"),
        ("Home;Work", "a@example.org;a@example.edu", "b@example.org;b@example.edu"),
        ("P@10", "1", "2"),
        ("Words;Mark", "1.234;1,5", "2.345;2,5"),
        ("Class;Tutorial", "A;B", "A;C"),
    ],
)
def test_columns_that_are_not_needed_are_named_and_refuse_nothing(read, headings, first, second):
    given = read(f"Name;ID;{headings}\na;1;{first}\nb;2;{second}\n")

    assert values(given) == [{"name": "a", "student_id": "1"}, {"name": "b", "student_id": "2"}]
    assert len(given.ignored_columns) == len(headings.split(";"))


def test_a_needed_heading_may_repeat_only_over_the_same_cells(read):
    assert values(read("Name,ID,ID\na,1,1\n")) == [{"name": "a", "student_id": "1"}]
    with pytest.raises(Refused, match=r"“ID” and “ID \(column 3\)” could each be"):
        read("Name,ID,ID\na,1,2\n")


@pytest.mark.parametrize("cell", ["none", "TBD", "t.b.a.", "No group", "?"])
def test_a_word_for_no_team_makes_no_team(read, cell):
    given = read(f"Name,Email,Team\nA,a@example.edu,{cell}\nB,b@example.edu,Nonesuch\n")

    assert [student["team"] for student in values(given)] == ["", "Nonesuch"]


def test_a_team_name_in_two_sections_is_pointed_out(read):
    rows = ["A,a@example.edu,Mon,1", "B,b@example.edu,Tue,1", "C,c@example.edu,Tue,2"]

    (note,) = read("\n".join(["Name,Email,Section,Group", *rows])).notes

    assert "different sections share a team: “1”." in note
