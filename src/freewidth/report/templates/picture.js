const pool = byId("pool");
const marks = [...document.querySelectorAll("#pool [data-row]")];
const REACH = 16; // pixels, for a fingertip
const MOST_NAMED = 5;
let amountsDrawn = new Map();

function drawMarks(selected, entered, left, amounts) {
  const rowOf = (mark) => Number(mark.dataset.row);
  const largest = [...amounts.values()].reduce((a, b) => Math.max(a, b), 0);
  const picks = new Map();
  amountsDrawn = amounts;
  for (const mark of marks) {
    const row = rowOf(mark);
    mark.classList.toggle("chosen", selected.has(row));
    mark.classList.toggle("entered", entered.has(row));
    mark.classList.toggle("left", left.has(row));
    const radius = amounts.has(row) && largest ? Math.max(1.2, 7 * Math.sqrt(amounts.get(row) / largest)) : 3;
    mark.setAttribute("r", radius.toFixed(2));
    if (selected.has(row)) picks.set(mark.dataset.g, (picks.get(mark.dataset.g) ?? 0) + 1);
  }
  // Later marks lie on top: picks over other rows, changed rows over picks, and small over large.
  const layer = (row) => (entered.has(row) ? 3 : left.has(row) ? 2 : Number(selected.has(row)));
  const size = (mark) => amounts.get(rowOf(mark)) ?? picks.get(mark.dataset.g) ?? 0;
  marks.sort((a, b) => layer(rowOf(a)) - layer(rowOf(b)) || size(b) - size(a));
  marks.forEach((mark) => pool.append(mark));
  if (pool) byId("tip").hidden = true;
}

// Marks can lie on top of each other, so the label names all within reach.
function label(event) {
  const tip = byId("tip");
  const frame = tip.parentElement.getBoundingClientRect();
  const toScreen = pool.getScreenCTM();
  const near = marks
    .map((mark) => {
      const { x, y } = new DOMPoint(mark.cx.baseVal.value, mark.cy.baseVal.value).matrixTransform(toScreen);
      return { mark, away: Math.hypot(x - event.clientX, y - event.clientY) };
    })
    .filter(({ mark, away }) => away <= REACH || mark === event.target)
    .sort((a, b) => a.away - b.away);
  const lines = near.slice(0, MOST_NAMED).map(({ mark }) => {
    const is = (kind) => mark.classList.contains(kind);
    const state = is("entered") ? "brought in" : is("left") ? "pushed out" : is("chosen") ? "picked" : "not picked";
    const cells = cellsOf(Number(mark.dataset.row), amountsDrawn);
    const facts = cells.map((cell, column) => cell && (numeric[column] ? `${columns[column]} ${cell}` : cell));
    return `${facts.filter(Boolean).join(", ")}: ${state}`;
  });
  if (near.length > MOST_NAMED) lines.push(`and ${near.length - MOST_NAMED} more`);
  tip.hidden = lines.length === 0;
  tip.textContent = lines.join("\n");
  tip.style.left = "0";
  const across = event.clientX - frame.left - tip.offsetWidth / 2;
  tip.style.left = `${Math.max(0, Math.min(across, frame.width - tip.offsetWidth))}px`;
  tip.style.top = `${event.clientY - frame.top - tip.offsetHeight - REACH}px`;
}

pool?.addEventListener("click", label);
pool?.addEventListener("pointermove", (event) => event.pointerType === "mouse" && label(event));
pool?.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && (byId("tip").hidden = true));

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
