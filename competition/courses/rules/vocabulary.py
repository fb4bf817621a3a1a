"""What class lists call their columns, roles and states.

The languages are English, German, French, Spanish, Portuguese, Italian and Dutch, and for the
main columns Polish, Russian, Japanese and Chinese.
"""

import re
import unicodedata

from scoring.tables.table import folded


def plain(text: str) -> str:
    """The text without case, spacing, accents and punctuation."""
    letters = unicodedata.normalize("NFKD", folded(text))
    return re.sub(r"[-.:#*?'’()°\u0300-\u036f]", "", letters)


def _words(text: str) -> frozenset[str]:
    return frozenset(map(plain, text.split("|")))


# Columns in which “Yes” takes a student out, as Moodle's, and in which “No” does, as Blackboard's.
SUSPENDED = (
    "Suspended|Inactive|Dropped|Withdrawn|Gesperrt|Inaktiv|Suspendu|Suspendido|Suspendida|"
    "Suspenso|Suspensa|Sospeso|Sospesa|Geschorst"
)
AVAILABLE = "Availability|Available|Active|Is Active|Verfügbarkeit|Disponibilité|Disponibilidad"

# For each field its usual headings. Those in an earlier string win over those in a later one.
HEADINGS = {
    "name": (
        "Student Name|Full Name",
        "Name|Student",
        "Sortable Name|Display Name",
        "Vollständiger Name|Nom complet|Nombre completo|Nome completo|Volledige naam|Naam|"
        "ФИО|氏名|姓名",
    ),
    "first_name": (
        "First Name|Given Name|Forename",
        "First|Vorname|Prénom",
        "Nombre|Nombres|Nome|Voornaam|Imię|Имя|名|名字",
    ),
    "last_name": (
        "Last Name|Surname|Family Name",
        "Last|Nachname|Nom de famille|Apellido(s)|Apellido|Sobrenome|Apelido|Cognome|Achternaam",
        "Nom|Nazwisko|Фамилия|姓|姓氏",
    ),
    "email": (
        "Student Email|University Email|Campus Email",
        "Email|Email Address|Mail",
        "E-Mail-Adresse|Adresse de courriel|Adresse e-mail|Courriel|Dirección de correo|"
        "Dirección Email|Correo electrónico|Correo|Endereço de e-mail|Indirizzo email|E-mailadres|"
        "Адрес электронной почты|メールアドレス|电子邮件地址",
    ),
    "student_id": (
        "SIS User ID|Student ID|ID Number",
        "Student Number|Student No|SID|Matriculation Number|Matrikelnummer|Roll Number|Roll No",
        "ID|User ID",
        "OrgDefinedId|ID-Nummer|Numéro d'identification|Número de ID|Número de identificação|"
        "Codice identificativo|Numer ID|Индивидуальный номер|IDナンバ|学号",
        "Numéro étudiant|Numéro d'étudiant|Matricule|Matrícula|Studentnummer|学籍番号",
    ),
    "canvas_id": ("Canvas User ID|Canvas ID",),
    "login": (
        "SIS Login ID",
        "Login ID|Login|Username|NetID",
        "Anmeldename|Benutzername|Nom d'utilisateur|Nombre de usuario|Identificação de usuário|"
        "Nome de utilizador|Gebruikersnaam|Логин|ユーザ名|用户名",
    ),
    # Moodle's groups are often whole tutorials, which must not become one team each.
    "section": (
        "Section|Sections|Section Name",
        "Class|Tutorial",
        "Groups|Gruppen|Groupes|Grupos|Gruppi|Groepen|Grupy|Группы|グループ|小组",
    ),
    "team": ("Team|Team Name", "Group|Group Name|Team Number|Group Number", "Équipe|Equipo"),
    "role": ("Role|Roles", "Rolle|Rollen|Rol|Papel|Papéis|Ruolo|Ruoli|Роли|ロール|角色"),
    "status": (
        f"{SUSPENDED}|{AVAILABLE}|Status|Enrollment Status|Enrolment Status|Enrollment State|"
        "Statut|Estado|Estatus|Situação|Stato",
    ),
}
EXPECTED = [name for ranks in HEADINGS.values() for rank in ranks for name in rank.split("|")]
GROUPS = _words(HEADINGS["section"][-1])
# Headings over addresses that are somebody else's.
OTHER_PEOPLE = re.compile(
    r"note|notiz|comment|remar|bemerk|advis|supervis|parent|guardian|partner|tutor|teacher|instruc"
)

_STAFF = re.compile(
    r"teach|instructor|lecturer|manager|designer|observer|\bta\b|grader|course (builder|creator)|"
    r"trainer|dozent|lehr(er|ende|kraft|person)|tut(o|eu)r|kursersteller|enseignant|gestionnaire|"
    r"profess?(o|eu)r|docent|gestor|gerente|moderador|leraar|beheerder|"
    r"преподаватель|учитель|ассистент|教師|教师|助教",
    re.IGNORECASE,
)
_STUDENT = re.compile(
    r"student|learner|teilnehm|studierend|[ée]tudiant|estudi?ante|alumn[oa]|alun[oa]|leerling|"
    r"студент|学生",
    re.IGNORECASE,
)
_SUSPENDED, _AVAILABLE = _words(SUSPENDED), _words(AVAILABLE)
_NO = _words("No|N|False|0|Nein|Non|Não|Nee")
_YES = _words("Yes|Y|X|True|1|Ja|Oui|Sí|Sim")
_INACTIVE = _SUSPENDED | _words(
    "Unavailable|Not available|Not active|Not current|Disabled|Deleted|Unenrolled|"
    "Inactif|Inactivo|Inativo|Inattivo|Inactief"
)
_NO_TEAM = _words(
    "None|No team|No group|Not in a group|Unassigned|Not assigned|Ungrouped|TBD|TBA|TBC|Pending|"
    "Unknown|Solo|Alone|Individual|NA|NaN|Null|Keine|Keine Gruppe|Aucun|Aucune|Aucun groupe|"
    "Ninguno|Sin grupo|Nenhum|Sem grupo|Nessuno|Nessun gruppo|Geen|Geen groep|Brak|Нет|なし|无"
)


def is_no_team(cell: str) -> bool:
    """Whether this is what people type for a student who has no team yet."""
    return plain(cell) in _NO_TEAM or bool(re.fullmatch(r"[-–—?.]+", cell))


def is_staff(role: str) -> bool:
    """Somebody who is also a student counts as one."""
    return bool(_STAFF.search(role)) and not _STUDENT.search(role)


def is_inactive(cell: str, *, heading: str) -> bool:
    word, column = plain(cell), plain(heading)
    return (
        word in _INACTIVE
        or (column in _SUSPENDED and word in _YES)
        or (column in _AVAILABLE and word in _NO)
    )
