// Tables that can be searched and sorted.
"use strict";

const collator = new Intl.Collator("en", { numeric: true });
const isMissing = (value) => value === null || value === "" || Number.isNaN(value);

/** Missing values come last either way. */
function compare(a, b, direction) {
  if (isMissing(a) || isMissing(b)) return isMissing(a) - isMissing(b);
  return direction * (typeof a === "number" ? a - b : collator.compare(a, b));
}

/** Calls `sort` with a column and 1 or -1 when its title is clicked. */
function sortByTitles(titles, sort) {
  titles.forEach((title, column) => {
    title.replaceChildren(element("button", { type: "button" }, title.textContent));
    title.onclick = () => {
      const rising = title.getAttribute("aria-sort") !== "ascending";
      titles.forEach((other) => other.removeAttribute("aria-sort"));
      title.setAttribute("aria-sort", rising ? "ascending" : "descending");
      sort(column, rising ? 1 : -1);
    };
  });
}

/** For a table that is in the page already. A cell may have a number to sort by. */
function makeSortable(table) {
  const key = ({ dataset, textContent }) =>
    "sort" in dataset ? parseFloat(dataset.sort) : textContent.trim();
  sortByTitles(findAll("thead th", table), (column, direction) => {
    const rows = [...table.tBodies[0].rows];
    rows.sort((a, b) => compare(key(a.cells[column]), key(b.cells[column]), direction));
    table.tBodies[0].append(...rows);
  });
}

/** A column has a `title`, a row's `value` and what to `show` of it. */
function pagedTable(target, columns, count, { searched, faded = () => false }) {
  const order = upTo(count);
  let [rows, start] = [order, 0];
  const style = ({ numeric }) => ({ className: numeric ? "number" : "" });
  const titles = columns.map((column) => element("th", style(column), column.title));
  const [body, place] = [element("tbody"), soft("")];
  const turner = (text, pages) =>
    element(
      "button",
      { type: "button", onclick: () => show(start + pages * report.pageSize) },
      text,
    );
  const [back, forth] = [turner("Previous", -1), turner("Next", 1)];
  const search = element("input", {
    type: "search",
    placeholder: "Search this table",
    ariaLabel: "Search this table",
  });

  function show(first) {
    start = first;
    const page = rows.slice(start, start + report.pageSize);
    const cells = (row) =>
      columns.map((one) => element("td", style(one), (one.show ?? one.value)(row)));
    body.replaceChildren(
      ...page.map((row) => element("tr", { className: faded(row) ? "faded" : "" }, cells(row))),
    );
    place.textContent = page.length
      ? `${start + 1}–${start + page.length} of ${counted(rows.length, "row")}`
      : "No row";
    back.disabled = start === 0;
    forth.disabled = start + page.length >= rows.length;
  }

  search.oninput = () => {
    const words = search.value.trim().toLowerCase();
    rows = words ? order.filter((row) => searched(row).toLowerCase().includes(words)) : order;
    show(0);
  };
  sortByTitles(titles, (column, direction) => {
    const { value } = columns[column];
    order.sort((a, b) => compare(value(a), value(b), direction));
    search.oninput();
  });
  target.replaceChildren(
    element("div", { className: "tools" }, search, place, back, forth),
    element(
      "div",
      { className: "wide" },
      element("table", {}, element("thead", {}, element("tr", {}, titles)), body),
    ),
  );
  show(0);
}

/** Another assay's table. */
async function drawListing(target) {
  const { titles, numbers, cells } = await loadTable(target.dataset.listing);
  const columns = titles.map((title, column) => ({
    title: title.replaceAll("_", " "),
    numeric: numbers[column],
    value: (row) => cells[column][row],
    show: (row) => (numbers[column] ? number(cells[column][row]) : cells[column][row]),
  }));
  const searched = (row) => cells.map((column) => column[row] ?? "").join("\t");
  pagedTable(target, columns, cells[0]?.length ?? 0, { searched });
}
