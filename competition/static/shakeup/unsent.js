// What was typed but not saved comes back when this tab shows the page again.

const fields = [...document.querySelectorAll("form[method=post] :is(textarea, [data-unsent])")];
// Two pages that edit the same text share it.
const placeOf = (field) => field.form.dataset.unsentWith ?? location.pathname;
// Several forms of one page may have fields of the same name.
const formOf = (field) => field.form.querySelector("input[name=form]")?.value;
const keyOf = (field) =>
  JSON.stringify([document.body.dataset.user, placeOf(field), formOf(field), field.name]);
const keptFor = (field) => JSON.parse(sessionStorage.getItem(keyOf(field)));
const keep = (field, kept) => sessionStorage.setItem(keyOf(field), JSON.stringify(kept));

// Text that was sent is let go only once the server has said that it has it.
if (document.querySelector(".notice.success[role=status]")) {
  for (const [key, kept] of Object.entries(sessionStorage)) {
    if (key.startsWith("[") && JSON.parse(kept).sent) sessionStorage.removeItem(key);
  }
}

function restore(field) {
  const kept = keptFor(field);
  field.parentElement.querySelector(".unsent")?.remove();
  if (!kept || kept.text === field.defaultValue) return;
  if (kept.sent && field.form.querySelector(".error, .errorlist")) return; // The server shows it.
  const note = document.getElementById("unsent").content.firstElementChild.cloneNode(true);
  const discard = note.querySelector("button");
  // The page is newer than the text, so the server would take what it replaces for seen.
  if (kept.over !== field.defaultValue) {
    discard.before(`It would replace a newer entry: “${field.defaultValue}”. `);
  }
  discard.addEventListener("click", () => {
    field.value = field.defaultValue;
    sessionStorage.removeItem(keyOf(field));
    note.remove();
  });
  field.value = kept.text;
  field.after(note);
}

for (const field of fields) {
  restore(field);
  field.addEventListener("input", () => {
    if (field.value === field.defaultValue) sessionStorage.removeItem(keyOf(field));
    else keep(field, { text: field.value, over: keptFor(field)?.over ?? field.defaultValue });
  });
  field.form.addEventListener("submit", () => {
    // A field that the page has replaced since belongs to no form.
    if (field.form && keptFor(field)) keep(field, { ...keptFor(field), sent: true });
  });
}
// A page from the back/forward cache runs no script anew, and a browser may have reset its fields.
addEventListener("pageshow", (event) => event.persisted && fields.forEach(restore));
