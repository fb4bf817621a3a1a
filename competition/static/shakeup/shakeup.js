// Small comforts on top of server-rendered pages.

const all = (root, selector) => [...root.querySelectorAll(selector)];

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

// Trouble that belongs to no place on the page

const trouble = document.getElementById("trouble");

function report(text) {
  trouble.textContent = text;
  trouble.hidden = !text;
}

on("click", "#trouble", () => report(""));
on("htmx:responseError", "*", (_, { detail: { xhr } }) => {
  const isOurs = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  report(isOurs ? xhr.responseText : "The server could not complete this request. Try again.");
});
on("htmx:sendError", "*", (element) => {
  let advice = element.matches("form") ? "Reload to see whether this arrived." : "Trying again.";
  if (element.matches("#send")) advice = "Send it again: the same file counts only once.";
  else if (!element.matches("form") && !trouble.hidden) return; // Keep the more telling message.
  report(`The server cannot be reached. ${advice}`);
  trouble.dataset.passing = !element.matches("form");
});
// A form that its own answer has replaced is no longer the target, so the request is asked.
on("htmx:afterRequest", "*", (_, { detail }) => {
  if (!detail.successful) return;
  if (detail.requestConfig.verb === "post" || trouble.dataset.passing === "true") report("");
  trouble.dataset.passing = false;
});

// A hidden tab need not poll, and a poll's answer must not reload a page that is sending a form.
on("htmx:beforeRequest", "[hx-trigger^=every]", (element, event) => {
  if (event.target !== element) return;
  if (document.hidden || document.querySelector("form.htmx-request")) event.preventDefault();
});

// Uploads

// The same file under the same key gets the first result again, and costs no second attempt.
function renewKey(form) {
  if (form.elements.key) form.elements.key.value = crypto.getRandomValues(new Uint32Array(4)).join("");
}

function showChosen(input) {
  const label = input.closest(".dropzone").querySelector("[data-chosen]");
  label.textContent = input.files[0]?.name ?? label.dataset.chosen;
}

on("change", ".dropzone input", (input) => {
  const limit = Number(input.form.dataset.limit);
  const tooLarge = input.files[0]?.size > limit;
  input.setCustomValidity(tooLarge ? `The file is larger than ${limit / 2 ** 20} MB.` : "");
  input.reportValidity();
  showChosen(input);
  document.getElementById("sent")?.replaceChildren(); // It spoke of another file.
});
on("dragenter", ".dropzone", (zone) => zone.classList.add("over"));
on("dragleave", ".dropzone", (zone) => zone.classList.remove("over"));
on("drop", ".dropzone", (zone, event) => {
  event.preventDefault();
  zone.classList.remove("over");
  const input = zone.querySelector("input");
  input.files = event.dataTransfer.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
});
on("htmx:xhr:progress", "form:has([data-upload])", (form, { detail }) => {
  const bar = form.querySelector("[data-upload]");
  bar.hidden = false;
  if (detail.total) bar.value = detail.loaded / detail.total;
});
on("htmx:xhr:loadend", "form:has([data-upload])", (form) => {
  Object.assign(form.querySelector("[data-upload]"), { hidden: true, value: 0 });
});
on("accepted", "form", (form) => {
  form.reset();
  renewKey(form);
  all(form, ".dropzone input").forEach(showChosen);
});

// A refusal may have ended with the day or the pause that caused it.
on("htmx:oobAfterSwap", "#blocked", () => {
  all(document, "#sent [data-refusal]").forEach((refusal) => refusal.remove());
});

// The answer to an upload may lie below the fold, and its button has just lost the focus.
on("htmx:afterSettle", "#sent", (answer, { detail }) => {
  if (detail.requestConfig.verb !== "post") return;
  answer.focus({ preventScroll: true });
  answer.scrollIntoView({ block: "center" });
});

// Buttons

on("submit", "form[data-confirm]", (form, event) => {
  if (!confirm(form.dataset.confirm)) event.preventDefault();
});
// A second click would make the browser drop the first answer, which may be shown only once.
const DOUBLE_CLICK_MS = 1000;
const pressedAt = new WeakMap();
on("submit", "form[method=post]", (form, event) => {
  if (event.defaultPrevented) return;
  const button = event.submitter ?? form;
  if (event.timeStamp - pressedAt.get(button) < DOUBLE_CLICK_MS) event.preventDefault();
  else pressedAt.set(button, event.timeStamp);
});
document.querySelector("[aria-invalid=true]")?.focus();
on("click", "[data-back]", () => history.back());
on("click", "[data-fullscreen]", () => document.documentElement.requestFullscreen?.());
on("click", "[data-copy]", async (button) => {
  const code = button.parentElement.querySelector("code");
  getSelection().selectAllChildren(code);
  // Browsers offer the clipboard only over HTTPS and on localhost.
  if (navigator.clipboard) await navigator.clipboard.writeText(code.textContent);
  else document.execCommand("copy");
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
});

// Tabs

let chosenTab;

function showChosenTab() {
  if (!chosenTab) return;
  for (const tab of all(document, "[data-tab]")) {
    tab.setAttribute("aria-pressed", tab.dataset.tab === chosenTab);
  }
  for (const panel of all(document, "[data-panel]")) panel.hidden = panel.dataset.panel !== chosenTab;
}

on("click", "[data-tab]", (tab) => {
  chosenTab = tab.dataset.tab;
  showChosenTab();
});
document.addEventListener("htmx:afterSwap", showChosenTab);

// On a phone the competition's tabs scroll sideways.
const ownTab = document.querySelector(".tabs :is([aria-current=page], [aria-current=true])");
ownTab?.parentElement.scrollTo(ownTab.offsetLeft - (innerWidth - ownTab.offsetWidth) / 2, 0);

// Times

const ownClock = new Intl.DateTimeFormat("en-GB", {
  day: "numeric",
  month: "short",
  hour: "2-digit",
  minute: "2-digit",
  timeZoneName: "short",
});

function addOwnTimes() {
  for (const time of all(document, "time:not(:has(small))")) {
    const moment = new Date(time.dateTime);
    const wallClockThere = new Date(time.dateTime.slice(0, 19));
    if (moment.getTime() === wallClockThere.getTime()) continue;
    const own = document.createElement("small");
    own.textContent = `(${ownClock.format(moment)} for you)`;
    time.append(" ", own);
  }
}

function timeLeft(seconds) {
  if (seconds <= 0) return "Time is up";
  const amounts = [
    [Math.floor(seconds / 86400), "d"],
    [Math.floor(seconds / 3600) % 24, "h"],
    [Math.floor(seconds / 60) % 60, "min"],
    [seconds % 60, "s"],
  ];
  const first = amounts.findIndex(([amount]) => amount > 0);
  return `${amounts.slice(first, first + 2).flat().join(" ")} to go`;
}

// The server's clock decides, so count from what it said was left, not from this computer's date.
const loaded = Date.now();

function countDown() {
  const passed = Math.round((Date.now() - loaded) / 1000);
  for (const clock of all(document, "[data-left]")) {
    const seconds = clock.dataset.left - passed;
    clock.textContent = timeLeft(seconds);
    clock.previousElementSibling.hidden = seconds <= 0; // The state that it names has ended.
  }
}

document.addEventListener("htmx:load", addOwnTimes);
addOwnTimes();
countDown();
setInterval(countDown, 1000);
