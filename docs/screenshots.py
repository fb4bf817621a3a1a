"""Remake the pictures in docs/images: `make screenshots`.

It follows the guide in Chromium on a real server, so it fails if a button that it presses is gone.
"""

import io
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from sklearn.linear_model import LogisticRegression

from tests.live import Server, wait_for

IMAGES = Path(__file__).parent / "images"
WINDOW = {"width": 1040, "height": 800}
MARGIN = 10
PASSWORD = "a long enough phrase"
FEATURES = ["months", "monthly_fee", "support_calls"]
# Each student who takes part fits a model to this many rows. One more student never joins.
ROWS_FITTED = (900, 12, 60, 20, 8)


def customers():
    random, rows = np.random.default_rng(0), 2000
    table = pd.DataFrame(
        {
            "months": random.integers(1, 60, rows),
            # All differ, since the leak check would block the launch for a repeated row.
            "monthly_fee": (20 + random.permutation(rows) / 50).round(2),
            "support_calls": random.poisson(2, rows),
        }
    )
    risk = table @ [-0.07, 0.06, 0.6] - 1.8 + random.logistic(size=rows)
    return table.assign(leaves=np.where(risk > 0, "yes", "no"))


def fees():
    """The customers without the repeated rows that leaving out the fee would make."""
    return customers().drop_duplicates(["months", "support_calls", "leaves"])


def class_list():
    numbers = [f"{number:02}" for number in range(1, len(ROWS_FITTED) + 2)]
    return pd.DataFrame(
        {
            "Name": [f"Student {number}" for number in numbers],
            "Email": [f"student{number}@example.edu" for number in numbers],
            "Student ID": [f"10{number}" for number in numbers],
        }
    )


def predictions(train, test, rows):
    sample = train.groupby("leaves").head(rows // 2)
    model = LogisticRegression(max_iter=1000).fit(sample[FEATURES], sample["leaves"])
    return test[["id"]].assign(leaves=model.predict(test[FEATURES]))


def open_tab(browser, url):
    page = browser.new_page(base_url=url, viewport=WINDOW, timezone_id="UTC", locale="en-GB")
    page.set_default_timeout(60_000)
    page.on("dialog", lambda dialog: dialog.accept())
    return page


def settle(page):
    page.wait_for_load_state()
    expect(page.locator(".htmx-request, .htmx-added, .htmx-settling")).to_have_count(0)


def press(page, name, role="button"):
    target = page.get_by_role(role, name=name, exact=True).first
    target.wait_for()
    settle(page)
    target.click()


def save(page, name, *, answer):
    """Press a form's button, and wait for the server's answer before going on."""
    press(page, name)
    page.get_by_text(answer).first.wait_for()


def follow(page, *names):
    for name in names:
        press(page, name, role="link")
        settle(page)


def choose_file(page, name, text):
    file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    page.locator("input[type=file]").set_input_files(file)


def download(page, name):
    with page.expect_download() as started:
        follow(page, name)
    return pd.read_csv(io.BytesIO(started.value.path().read_bytes()))


def card(page, heading):
    return page.locator(".card", has=page.get_by_role("heading", name=heading, exact=True)).first


def picture(name, *elements):
    """Save the smallest rectangle that holds the elements."""
    page = elements[0].page
    for element in elements:
        element.wait_for()
    settle(page)
    page.evaluate("document.activeElement.blur(); window.scrollTo(0, 0)")
    page.mouse.move(0, 0)
    boxes = [element.bounding_box() for element in elements]
    whole = Image.open(io.BytesIO(page.screenshot(full_page=True))).convert("RGB")
    cropped = whole.crop(
        (
            max(0, min(box["x"] for box in boxes) - MARGIN),
            max(0, min(box["y"] for box in boxes) - MARGIN),
            min(whole.width, max(box["x"] + box["width"] for box in boxes) + MARGIN),
            min(whole.height, max(box["y"] + box["height"] for box in boxes) + MARGIN),
        )
    )
    small = cropped.quantize(256, method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    small.save(IMAGES / f"{name}.png", optimize=True)


def create_account(page, link, username):
    page.goto(link)
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Create the account")


def submit(page, table):
    choose_file(page, "predictions.csv", table.to_csv(index=False))
    press(page, "Submit")
    page.locator("#sent", has_text="public score").wait_for()


def launch(page):
    """Return the train and test tables."""
    follow(page, "New competition")
    choose_file(page, "churn.csv", customers().to_csv(index=False))
    press(page, "Upload")
    page.get_by_label("Column to predict").select_option("leaves")
    page.get_by_label("Title").fill("Who will leave?")
    page.get_by_label("Short name").fill("churn")
    page.get_by_label("Hold the reveal").check()
    picture("set-up", card(page, "Task and split"), card(page, "Name, dates and limits"))
    press(page, "Make the draft")
    picture("draft", card(page, "Review the draft"), card(page, "Leak check"))
    train, test = download(page, "train.csv"), download(page, "test.csv")
    follow(page, "Baselines")
    page.get_by_label("Baseline").fill("Simple model")
    submit(page, predictions(train, test, 16))
    follow(page, "Manage")
    page.get_by_label("Overview").fill("Predict which customers leave.")
    save(page, "Save and launch", answer="How students join")
    follow(page, "Settings")
    page.get_by_label("Files to hand in").fill("report.pdf")
    save(page, "Save", answer="Saved.")
    return train, test


def upload_roster(page):
    """Return the students' links."""
    follow(page, "Students", "Upload a roster")
    choose_file(page, "class.csv", class_list().to_csv(index=False))
    press(page, "Preview the changes")
    save(page, "Apply the roster", answer="The roster has")
    return list(download(page, "Download for a mail merge")["link"])


def take_part(page, link, number, table):
    create_account(page, link, f"student{number:02}")
    page.get_by_label("Team name").fill(f"Team {number:02}")
    page.get_by_label("I accept the rules").check()
    press(page, "Join")
    follow(page, "Hand-in")
    choose_file(page, "report.pdf", f"The report of team {number}")
    save(page, "Hand in", answer="Received report.pdf")
    follow(page, "Data")
    if number == 1:
        picture("data", page.locator(".masthead"), card(page, "Files"))
    follow(page, "Submissions")
    submit(page, table)
    if number == 1:
        page.get_by_role("button", name="as a final").wait_for()
        picture("submit", page.locator(".with-aside"), page.locator("#history"))


def set_scheme(page):
    follow(page, "Manage", "Gradebook", "A grade for each cutoff reached")
    page.get_by_label("Name of this part").fill("Accuracy")
    for step, (score, points) in enumerate((("0.6", "4"), ("0.7", "6"), ("0.75", "8")), start=1):
        page.get_by_label(f"Step {step}: score").fill(score)
        page.get_by_label(f"Step {step}: points").fill(points)
    picture("scheme", page.locator("#scheme"))
    press(page, "Marked by staff")
    page.get_by_label("Best mark").fill("2")
    page.get_by_label("Name of this part").last.fill("Report")
    press(page, "Preview the points")
    save(page, "Save this scheme", answer="The scheme is saved")


def reveal(page):
    follow(page, "Summary")
    press(page, "Close now")
    press(page, "Reveal the private board")
    press(page, "All")
    follow(page, "Leave", "Manage")


def grade(page):
    follow(page, "Gradebook")
    picture("holds", page.locator(".holds"))
    follow(page, "Enter marks")
    for field in page.get_by_label("Report, of 2").all():
        field.fill("1.5")
    save(page, "Save the marks", answer="Marks changed")
    follow(page, "Gradebook")
    page.get_by_text("Waive it").click()
    page.get_by_label("Reason").fill("Never took part")
    save(page, "Waive", answer="The hold is waived")
    save(page, "Show them their points", answer="Hide their points")
    picture("export", card(page, "Export"))
    picture("gradebook", page.locator("#class"))


def make_course(page):
    page.goto("/")
    follow(page, "New course")
    page.get_by_label("Title").fill("Machine learning")
    page.get_by_label("Short name").fill("ml")
    save(page, "Create the course", answer="Upload the roster")
    page.goto("/c/churn/manage/move/?course=ml")
    press(page, "Move the competition")
    page.wait_for_url(lambda url: "/move/" not in url)
    page.goto("/courses/ml/")
    follow(page, "Add a competition")
    choose_file(page, "fees.csv", fees().to_csv(index=False))
    press(page, "Upload")
    page.get_by_label("Column to predict").select_option("monthly_fee")
    page.get_by_label("Title").fill("What do they pay?")
    page.get_by_label("Short name").fill("fees")
    press(page, "Make the draft")
    save(page, "Save and launch", answer="How students join")
    follow(page, "Machine learning")
    picture("course", page.locator(".masthead"), page.locator(".cards"))


def show_demo(page):
    chart = "/c/overfitting/debrief/files/shake-up.svg"
    wait_for(lambda: page.request.get(chart).ok, "the debrief")
    page.goto("/c/overfitting/leaderboard/private/")
    picture("private-board", page.locator("main .card").first)
    page.goto("/c/overfitting/debrief/", wait_until="networkidle")
    picture("debrief", page.locator("main .card:has(img)").first)


def follow_the_guide(browser, server):
    instructor = open_tab(browser, server.url)
    create_account(instructor, server.setup_link, "instructor")
    train, test = launch(instructor)
    links = upload_roster(instructor)
    set_scheme(instructor)
    students = [open_tab(browser, server.url) for _ in ROWS_FITTED]
    for index, rows in enumerate(ROWS_FITTED):
        take_part(students[index], links[index], index + 1, predictions(train, test, rows))
    follow(instructor, "Students")
    picture("students", card(instructor, "Invitations"), card(instructor, "Students"))
    reveal(instructor)
    grade(instructor)
    follow(students[0], "Points")
    picture("points", students[0].locator("main .card").first)
    make_course(instructor)
    follow(instructor, "Admin", "Status")
    picture("status", instructor.locator("main"))
    show_demo(instructor)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        server = Server(folder).start("--demo")
        try:
            chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            follow_the_guide(chromium, server)
        finally:
            server.stop()
