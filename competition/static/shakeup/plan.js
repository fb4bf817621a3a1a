// The form for a metric and a split: suggest, explain, and show only the fields that apply.

const read = (id) => JSON.parse(document.getElementById(id)?.textContent ?? "{}");
const facts = read("metric-facts");
const misfits = read("metric-misfits");
const suggested = read("suggested-metrics");
const form = document.getElementById("metric-facts")?.closest("form");

function show(name, applies) {
  const field = form.querySelector(`[data-field="${name}"]`);
  if (field) field.hidden = !applies;
}

const allMetrics = [...(form?.elements.metric.options ?? [])];
const parameters = new Set(Object.values(facts).flatMap(({ params }) => Object.keys(params)));

// Other spellings of a missing target may leave fewer classes than were counted.
const fits = ({ value }) =>
  form.elements.missing?.value || !misfits[form.elements.target?.value]?.includes(value);
const offered = (answer) => allMetrics.filter((one) => facts[one.value].answer === answer && fits(one));

// Chooses this metric, and lists only those for the same kind of answer that fit the target.
function choose(name) {
  const { answer, metric } = form.elements;
  for (const option of answer.options) option.hidden = option.disabled = !offered(option.value).length;
  answer.value = facts[name].answer;
  metric.replaceChildren(...new Set([...offered(answer.value), allMetrics.find(({ value }) => value === name)]));
  metric.value = name;
}

function update() {
  const { metric, shares, method } = form.elements;
  const { text, params, example, options } = facts[metric.value];
  form.querySelector('[data-field="metric"] .help').textContent = text;
  form.querySelector('[data-field="answer"] .help').textContent = `A submitted row: 17,${example}`;
  for (const name of parameters) {
    show(name, Object.hasOwn(params, name));
    if (form.elements[name]) form.elements[name].placeholder = params[name] ?? "";
  }
  for (const [name, applies] of Object.entries(options)) show(name, applies);
  // The terms name the targets. One empty term is offered beyond the last that is filled.
  for (const name of ["target", "more_targets"]) show(name, !options.terms);
  const terms = [...form.querySelectorAll("[data-term]")];
  const last = terms.findLastIndex((term) => term.querySelector("select").value);
  terms.forEach((term, place) => (term.hidden = place > last + 1));
  show("own_shares", shares?.value === "own");
  show("by", ["group", "time"].includes(method?.value));
}

if (form) {
  form.addEventListener("change", ({ target }) => {
    if (target.name === "target" && Object.hasOwn(suggested, target.value)) {
      choose(suggested[target.value]);
    } else if (["target", "missing"].includes(target.name)) {
      choose(form.elements.metric.value);
    } else if (target.name === "answer") {
      choose(offered(target.value)[0].value);
    }
    update();
  });
  const start = () => {
    choose(form.elements.metric.value);
    update();
  };
  form.addEventListener("htmx:afterSettle", start); // It has come back with errors.
  start();

  const zones = form.querySelector("[data-own-zone] [name=time_zone]");
  const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (zones && [...zones.options].some((option) => option.value === own)) zones.value = own;
}
