const MORE_ROWS = 200;
const collator = new Intl.Collator(undefined, { numeric: true });
// A number is found with or without its commas, and a minus as a keyboard types it.
const searchable = (text) =>
  text
    .toLowerCase()
    .replace(/(?<=\d),(?=\d|$)/g, "")
    .replaceAll("−", "-");

// Sorting, filtering and export see every row, however few are on the page.
class DataTable {
  constructor(figure, table, limit) {
    Object.assign(this, { figure, table, limit, filter: "" });
    this.order = table.rows.map((_, row) => row);
    this.headings = [...figure.querySelectorAll("thead th")];
    this.headings.forEach((heading, column) => {
      heading.addEventListener("click", () => this.sort(column));
      heading.addEventListener("keydown", (event) => event.key === "Enter" && this.sort(column));
    });
    figure.querySelector("[data-export]")?.addEventListener("click", () => this.export());
    figure.querySelector("[data-more]").addEventListener("click", () => {
      this.limit += MORE_ROWS;
      this.show();
    });
    figure.querySelector("input")?.addEventListener("input", (event) => {
      this.filter = event.target.value.trim();
      this.show();
    });
  }

  sort(column) {
    const rising = this.headings[column].getAttribute("aria-sort") !== "ascending";
    this.headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    this.headings[column].setAttribute("aria-sort", rising ? "ascending" : "descending");
    const values = this.table.exact[this.table.places[column]].slice(1);
    const compare = (a, b) => (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b));
    this.order.sort((first, second) => {
      const [a, b] = [values[first], values[second]];
      return a === null || b === null ? (a === null) - (b === null) : compare(a, b) * (rising ? 1 : -1);
    });
    this.show();
  }

  show(limit = this.limit) {
    const wanted = searchable(this.filter);
    const matches = this.order
      .map((row) => this.table.rows[row])
      .filter((cells) => cells.some(([text]) => searchable(text).includes(wanted)));
    const shown = matches.slice(0, limit);
    this.figure.querySelector("tbody").replaceChildren(...shown.map((cells) => this.row(cells)));
    const more = this.figure.querySelector(".more");
    const [count, total] = [shown, matches].map((rows) => rows.length.toLocaleString("en-GB"));
    more.hidden = shown.length === this.order.length && !wanted;
    const confirmed = (cells) => cells.some(([text], at) => this.table.forms[at] === "verdict" && text === "disparity");
    const hidden = matches.slice(limit).filter(confirmed).length;
    more.querySelector("span").textContent =
      `${count} of ${total} rows${wanted && ` that hold “${this.filter}”`}.` +
      (hidden ? ` A disparity is confirmed in ${hidden.toLocaleString("en-GB")} more.` : "");
    more.querySelector("button").hidden = shown.length === matches.length;
  }

  row(cells) {
    const row = document.createElement("tr");
    cells.forEach(([text, interval], column) => {
      const cell = Object.assign(row.insertCell(), { className: this.table.forms[column] });
      if (cell.className === "verdict") {
        cell.append(Object.assign(document.createElement("span"), { className: "badge", textContent: text }));
        cell.firstChild.dataset.verdict = text;
      } else cell.append(text);
      if (interval) cell.append(" ", Object.assign(document.createElement("small"), { textContent: interval }));
    });
    return row;
  }

  export() {
    const { exact, title } = this.table;
    const rows = exact[0].map((_, row) => exact.map((column) => column[row]));
    save(`${fileName(title)}.csv`, csv(rows), "text/csv");
  }
}

function watchTables({ tables, rowsAtFirst }) {
  for (const figure of document.querySelectorAll("[data-table]")) {
    const data = tables[figure.dataset.table];
    if (!data.rows.length) continue;
    const table = new DataTable(figure, data, rowsAtFirst);
    addEventListener("beforeprint", () => table.show(Math.max(table.limit, data.onPaper)));
    addEventListener("afterprint", () => table.show());
  }
}
