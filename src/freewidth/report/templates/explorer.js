"use strict";
const byId = (id) => document.getElementById(id);
const { steps, names, start } = JSON.parse(byId("steps").textContent);
const slider = byId("step");
const marks = [...document.querySelectorAll("#pool [data-row]")];

// Steps store only their changes, which keeps a thousand levels small.
function selectionAt(index) {
  const rows = new Set();
  for (const step of steps.slice(0, index + 1)) {
    step.leave.forEach((row) => rows.delete(row));
    step.enter.forEach((row) => rows.add(row));
  }
  return steps[index].empty ? new Set() : rows;
}

function show(index) {
  const step = steps[index];
  const before = steps.slice(0, index).findLast((earlier) => !earlier.empty);
  const selected = selectionAt(index);
  const entered = new Set(before ? step.enter : []);
  const left = new Set(step.leave);
  const list = (rows) => [...rows].map((row) => names[row]).join(", ") || "none";
  const since = before ? ` since ${before.name.toLowerCase()}` : "";
  byId("step-title").textContent = step.title;
  byId("step-title").className = step.verdict;
  byId("step-text").textContent = step.text;
  byId("enter-name").textContent = `Entered${since}`;
  byId("leave-name").textContent = `Left${since}`;
  byId("enter").textContent = list(entered);
  byId("leave").textContent = list(left);
  byId("selected").textContent = list(selected);
  for (const mark of marks) {
    const row = Number(mark.dataset.row);
    mark.classList.toggle("chosen", selected.has(row));
    mark.classList.toggle("entered", entered.has(row));
    mark.classList.toggle("left", left.has(row));
  }
  slider.value = index;
  slider.setAttribute("aria-valuetext", step.name);
  byId("back").disabled = index === 0;
  byId("forward").disabled = index === steps.length - 1;
}

for (const mark of marks) {
  const tip = document.createElementNS(mark.namespaceURI, "title");
  tip.textContent = names[mark.dataset.row];
  mark.append(tip);
}

if (slider) {
  slider.addEventListener("input", () => show(slider.valueAsNumber));
  byId("back").addEventListener("click", () => show(slider.valueAsNumber - 1));
  byId("forward").addEventListener("click", () => show(slider.valueAsNumber + 1));
  document.querySelectorAll(".controls, #changes, #marks").forEach((part) => (part.hidden = false));
  show(start);
}

const highlight = byId("highlight");
if (highlight) {
  highlight.hidden = false;
  highlight.addEventListener("change", () => {
    for (const point of document.querySelectorAll("#pool circle")) {
      point.classList.toggle("faded", highlight.value !== "" && point.dataset.g !== highlight.value);
      point.classList.toggle("lit", point.dataset.g === highlight.value);
    }
  });
}
