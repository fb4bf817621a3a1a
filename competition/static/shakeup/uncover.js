// The reveal on the projector: uncover the private board from its last row to its first.

const covered = [...document.querySelectorAll("tr.covered")];
const teamsLeft = () => covered.filter((row) => !row.matches(".baseline")).length;

function uncoverDownTo(teams) {
  let last;
  while (teamsLeft() > teams || (teams === 0 && covered.length)) {
    last = covered.pop();
    last.classList.replace("covered", "uncovered");
  }
  if (last) {
    last.scrollIntoView({ block: "nearest" });
    document.getElementById("uncovered").textContent = last.innerText;
  }
  for (const button of document.querySelectorAll("[data-uncover]")) {
    button.hidden = teamsLeft() <= (Number(button.dataset.uncover) || 0);
  }
}

const next = () => uncoverDownTo(Math.max(0, teamsLeft() - 1));

for (const button of document.querySelectorAll("[data-uncover]")) {
  const { uncover } = button.dataset;
  button.addEventListener("click", uncover === "next" ? next : () => uncoverDownTo(Number(uncover)));
}
// A presenter's clicker sends one of these keys.
document.addEventListener("keydown", (event) => {
  if (!["ArrowRight", "PageDown"].includes(event.key)) return;
  event.preventDefault();
  next();
});
uncoverDownTo(teamsLeft());
covered.at(-1)?.scrollIntoView({ block: "nearest" });
