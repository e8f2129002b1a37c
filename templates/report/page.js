// Sorts, filters and pages the table. Only one page of rows is in the document, since laying out thousands is slow.
"use strict";

const PAGE = 100;
document.documentElement.classList.add("scripted");

function enhance(section) {
  const [body, filter, summary, more] = ["tbody", "input", "output", "#more"].map((it) => section.querySelector(it));
  const headings = [...section.querySelectorAll("th")];
  const summed = headings.findIndex((heading) => "summed" in heading.dataset);
  const dollars = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });
  const collator = new Intl.Collator("en", { numeric: true });
  const rows = [...body.rows].map((element) => {
    const cells = [...element.cells];
    const text = cells.map((cell) => cell.textContent.toLowerCase()).join("\n");
    return {
      element,
      text,
      keys: cells.map((cell) => ("value" in cell.dataset ? +cell.dataset.value : cell.textContent)),
    };
  });
  let limit = PAGE;

  function show(most = limit) {
    const words = filter.value.toLowerCase().split(/\s+/);
    const matching = rows.filter(({ text }) => words.every((word) => text.includes(word)));
    const sum = matching.reduce((total, { keys }) => total + keys[summed], 0);
    const [shown, all] = [matching, rows].map(({ length }) => length.toLocaleString("en-US"));
    summary.value = `${shown} of ${all}: ${dollars.format(sum)} a month`;
    more.hidden = matching.length <= most;
    body.replaceChildren();
    for (const { element } of matching.slice(0, most)) body.append(element);
  }

  function sortBy(heading, column) {
    const numeric = heading.classList.contains("number");
    const now = heading.getAttribute("aria-sort");
    const falling = now ? now === "ascending" : numeric;
    const compare = numeric ? (a, b) => a - b : collator.compare;
    rows.sort((a, b) => (falling ? -1 : 1) * compare(a.keys[column], b.keys[column]));
    for (const each of headings) each.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", falling ? "descending" : "ascending");
    show((limit = PAGE));
  }

  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sortBy(heading, column));
    heading.append(button);
  });
  filter.addEventListener("input", () => show((limit = PAGE)));
  more.addEventListener("click", () => show((limit *= 2)));
  window.addEventListener("beforeprint", () => show(Infinity));
  window.addEventListener("afterprint", () => show());
  show();
  body.classList.add("paged");
}

document.addEventListener("DOMContentLoaded", () => document.querySelectorAll("#rows").forEach(enhance));
