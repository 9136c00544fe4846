const collator = new Intl.Collator(undefined, { numeric: true });

function sortBy(header) {
  const table = header.closest("table");
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of header.parentElement.cells) other.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const numeric = header.classList.contains("number");
  const rows = [...table.tBodies].map((body) => {
    const cell = body.rows[0].cells[header.cellIndex];
    const value = numeric ? Number(cell.dataset.value.replace("inf", "Infinity")) : cell.textContent;
    return { body, value, missing: Number.isNaN(value) || value === "" };
  });
  const compare = numeric ? (a, b) => (a > b) - (a < b) : collator.compare;
  rows.sort((a, b) => a.missing - b.missing || sign * compare(a.value, b.value));
  table.append(...rows.map((row) => row.body));
}

// Pictures wait in a template, so that a page of many videos loads none until it is asked to.
function toggle(button) {
  const body = button.closest("tbody");
  button.ariaExpanded = body.rows.length === 1;
  if (body.rows.length > 1) return body.deleteRow(1);
  const cell = body.insertRow().insertCell();
  cell.className = "details";
  cell.colSpan = body.rows[0].cells.length;
  cell.append(body.querySelector("template").content.cloneNode(true));
}

document.addEventListener("click", ({ target }) => {
  const header = target.closest("th");
  const button = target.closest("tbody > tr:first-child")?.querySelector(".open");
  if (header) sortBy(header);
  else if (button) toggle(button);
});
document.addEventListener("input", ({ target }) => {
  target.closest(".compare").style.setProperty("--share", `${target.value}%`);
});
document.querySelector(".open")?.click();
