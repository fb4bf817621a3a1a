from pathlib import Path

from shakeup import Client


def test_an_organizer_describes_and_a_student_reads(course, run, monkeypatch):
    student = Client()
    assert "organizer" in run("describe", course.slug, "--column", "x", "Age", status=1)
    monkeypatch.setenv("SHAKEUP_TOKEN", course.organizer.token)
    Path("about.toml").write_text('[files]\n"train.csv" = "Visits"\n[columns]\nx = "Old"\n')

    assert "Visits" in run("describe", course.slug, "--from", "about.toml", "--column", "x", "Age")
    texts = {one.name: one.text for one in student.describe(course.slug)}
    assert (texts["train.csv"], texts["x"], texts["label"]) == ("Visits", "Age", "")


def test_a_file_name_without_quotation_marks_is_explained(run):
    Path("about.toml").write_text('[files]\ntrain.csv = "Visits"\n')

    assert "in quotation marks" in run("describe", "any", "--from", "about.toml", status=1)
