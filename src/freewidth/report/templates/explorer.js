const slider = byId("step");
const without = (some, others) => new Set([...some].filter((row) => !others.has(row)));
const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);

// Steps store only their changes, which keeps a thousand levels small.
function selectionAt(index) {
  const held = new Set();
  for (const step of steps.slice(0, index + 1)) {
    step.leave.forEach((row) => held.delete(row));
    step.enter.forEach((row) => held.add(row));
  }
  const ascending = steps[index].empty ? [] : [...held].sort((a, b) => a - b);
  const amounts = new Map(steps[index].amounts.map((amount, place) => [ascending[place], amount]));
  return { held: new Set(ascending), amounts };
}

// The step that this one is compared with, or -1.
function yardstickOf(index) {
  const earlier = steps.slice(0, byId("against")?.value === "previous" ? index : Math.min(index, 1));
  return steps[index].empty ? -1 : earlier.findLastIndex((step) => !step.empty);
}

// Each word is a box of its own, so that no line ends between the dashes of an option.
function setCommand(id, ...parts) {
  const words = parts.filter(Boolean).join(" ").split(/( )/);
  const boxed = (word) => Object.assign(document.createElement("span"), { textContent: word });
  byId(id).querySelector("pre").replaceChildren(...words.map((word) => (word.startsWith("-") ? boxed(word) : word)));
}

function showCommands(step, held) {
  byId("commands").hidden = step.empty;
  if (!opening) return;
  byId("search").querySelector("h3").textContent = step.doubt ? "Repeat the search" : "The command that gives these rows";
  setCommand("search", opening, step.ruled && rules, step.ending);
  byId("doubt").textContent = step.doubt;
  byId("pinned").hidden = !(pins && step.doubt);
  if (!pins) return;
  const ids = [...held].map((row) => pins[row] || rows[row][0]);
  const lists = ids.some((id) => /^@|,/.test(id)) ? ids : [ids.join(",")];
  const included = lists.map((list) => `--include ${quoted(list)}`).join(" ");
  setCommand("pinned", opening, included, plainEnding);
}

function show(index) {
  const step = steps[index];
  const { held, amounts } = selectionAt(index);
  const yardstick = yardstickOf(index);
  const before = selectionAt(yardstick < 0 ? index : yardstick);
  const entered = without(held, before.held);
  const left = without(before.held, held);
  byId("heading").textContent = step.heading;
  byId("step-title").textContent = step.title;
  byId("step-title").className = step.verdict;
  byId("step-text").textContent = step.text;
  fillList("selected", "Picked", `picks ${step.name}`, held, amounts, entered);
  fillList("enter", "Brought in", `brought in ${step.name}`, entered, amounts);
  fillList("leave", "Pushed out", `pushed out ${step.name}`, left, before.amounts);
  byId("changes").hidden = yardstick < 0;
  if (yardstick >= 0) {
    const change = entered.size === 1 ? "1 row changes" : `${entered.size || "no"} rows change`;
    byId("difference").textContent = `Against ${steps[yardstick].name.toLowerCase()}, ${change}.`;
    byId("shaded").hidden = entered.size === 0;
  }
  if (pool) byId("marks").hidden = entered.size === 0;
  drawMarks(held, entered, left, amounts);
  showCommands(step, held);
  if (!slider) return;
  slider.value = index;
  slider.setAttribute("aria-valuetext", step.name);
  byId("step-name")?.replaceChildren(step.name);
  byId("back").disabled = index === 0;
  byId("forward").disabled = index === steps.length - 1;
}

byId("strip")?.append(
  ...steps.map((step) => {
    const cell = document.createElement("i");
    cell.className = step.verdict;
    cell.classList.toggle("changed", step.leave.length > 0);
    return cell;
  }),
);
slider?.addEventListener("input", () => show(slider.valueAsNumber));
byId("against")?.addEventListener("change", () => show(slider.valueAsNumber));
byId("back")?.addEventListener("click", () => show(slider.valueAsNumber - 1));
byId("forward")?.addEventListener("click", () => show(slider.valueAsNumber + 1));
document.querySelectorAll(".controls, .scripted").forEach((part) => (part.hidden = false));
show(start);
