// The form for a metric and a split: suggest, explain, and show only the fields that apply.

const read = (id) => JSON.parse(document.getElementById(id)?.textContent ?? "{}");
const facts = read("metric-facts");
const suggested = read("suggested-metrics");
const form = document.getElementById("metric-facts")?.closest("form");

function show(name, applies) {
  const field = form.querySelector(`[data-field="${name}"]`);
  if (field) field.hidden = !applies;
}

function update() {
  const { metric, shares, method } = form.elements;
  const { text, params } = facts[metric.value];
  form.querySelector('[data-field="metric"] .help').textContent = text;
  for (const name of ["positive", "beta", "k", "quantile"]) show(name, params.includes(name));
  show("own_shares", shares?.value === "own");
  show("by", ["group", "time"].includes(method?.value));
}

if (form) {
  form.addEventListener("change", ({ target }) => {
    if (target.name === "target" && Object.hasOwn(suggested, target.value)) {
      form.elements.metric.value = suggested[target.value];
    }
    update();
  });
  update();

  const zones = form.querySelector("[data-own-zone] [name=time_zone]");
  const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (zones && [...zones.options].some((option) => option.value === own)) zones.value = own;
}
