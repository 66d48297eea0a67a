"use strict";
const byId = (id) => document.getElementById(id);
const { steps, start, columns, numeric, rows, formulas, opening, rules, plainEnding, pins } = JSON.parse(byId("steps").textContent);
const MOST_LINES = 2000;
const FOLDED_ABOVE = 15;
const computed = new Set(formulas);
const unfolded = new Set();
const listed = {}; // by the id of each list: its file name, rows and amounts

// An amount takes the last column, which is left empty for it.
const cellsOf = (row, amounts) => (amounts.has(row) ? rows[row].with(-1, String(amounts.get(row))) : rows[row]);

function fillList(id, title, name, members, amounts, marked = new Set()) {
  const order = [...members].sort((a, b) => (amounts.get(b) ?? 0) - (amounts.get(a) ?? 0) || a - b);
  const list = byId(id);
  listed[id] = { name, order, amounts };
  list.hidden = order.length === 0;
  list.querySelector("h3").textContent = `${title}: ${order.length.toLocaleString("en")}`;
  fold(list);
  list.querySelector(".cut").textContent =
    order.length > MOST_LINES ? `These are the first ${MOST_LINES}. Copy and Download give them all.` : "";
  list.querySelector("tbody").replaceChildren(
    ...order.slice(0, MOST_LINES).map((row) => {
      const line = document.createElement("tr");
      line.classList.toggle("entered", marked.has(row));
      cellsOf(row, amounts).forEach((text, column) => {
        const cell = line.insertCell();
        cell.className = numeric[column] ? "" : "text";
        text.split(/(?<=_)/).forEach((part) => cell.append(part, document.createElement("wbr")));
      });
      return line;
    }),
  );
}

function fold(list) {
  const { length } = listed[list.id].order;
  const more = list.querySelector(".more");
  more.hidden = length <= FOLDED_ABOVE;
  more.textContent = unfolded.has(list) ? "Show fewer" : `Show all ${length.toLocaleString("en")}`;
  list.classList.toggle("folded", !more.hidden && !unfolded.has(list));
  more.onclick = () => {
    if (!unfolded.delete(list)) unfolded.add(list);
    fold(list);
  };
}

function asText(id, separator) {
  const { order, amounts } = listed[id];
  const line = (cells, place) =>
    cells
      .map((cell, column) => (computed.has(place * columns.length + column) ? `'${cell}` : cell))
      .map((cell) => (/[",;]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell))
      .join(separator) + "\r\n";
  return line(columns, 0) + order.map((row) => line(cellsOf(row, amounts), row + 1)).join("");
}

function download(id) {
  const text = asText(id, ",");
  const mark = /[^\x00-\x7f]/.test(text) ? "\ufeff" : ""; // without it, Excel misreads UTF-8
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([mark + text], { type: "text/csv" }));
  link.download = `${listed[id].name.toLowerCase().replaceAll(" ", "-")}.csv`;
  link.click();
}

async function copy(button, text) {
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
  } catch {
    button.textContent = "The browser refused";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

for (const actions of document.querySelectorAll(".actions")) {
  const part = actions.closest("[id]");
  const button = actions.querySelector(".copy");
  actions.hidden = false;
  button.onclick = () => copy(button, part.querySelector("pre")?.textContent ?? asText(part.id, "\t"));
  actions.querySelector(".download")?.addEventListener("click", () => download(part.id));
}
