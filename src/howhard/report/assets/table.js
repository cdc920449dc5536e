"use strict";

const PAGE_ROWS = 20;
const collator = new Intl.Collator(undefined, { numeric: true });

function add(parent, tag, text = "", className = "") {
  const node = parent.appendChild(document.createElement(tag));
  node.textContent = text;
  node.className = className;
  return node;
}

function cellText(column, row) {
  const value = column.values[row];
  if (value === null) return "";
  return column.kind === "decimal" ? value.toFixed(2).replace(/^-(0\.00)$/, "$1") : String(value);
}

function addBars(parent, entries) {
  const holder = add(parent, "div", "", "bars");
  for (const entry of entries) {
    const bar = document.querySelector("#bar").content.firstElementChild.cloneNode(true);
    const [label, meter, number, note] = bar.children;
    label.textContent = entry.label;
    meter.value = entry.value ?? 0;
    number.textContent = entry.value === null ? "" : Math.round(entry.value);
    note.textContent = entry.note ?? "";
    holder.append(bar);
  }
}

// Only one page of rows is ever in the document, so size costs no more than a search or sort.
class ItemTable {
  constructor(root) {
    this.root = root;
    this.data = JSON.parse(root.firstElementChild.textContent);
    this.columns = this.data.shown.map((name) => this.data.columns.find((c) => c.name === name));
    this.order = this.data.columns[0].values.map((_, row) => row);
    this.sorted = { name: this.data.sortBy, sign: -1 };
    this.search = root.querySelector("input");
    this.search.addEventListener("input", () => this.filter());
    root.querySelector(".previous").addEventListener("click", () => this.draw(this.page - 1));
    root.querySelector(".next").addEventListener("click", () => this.draw(this.page + 1));
    const head = add(root.querySelector("thead"), "tr");
    this.headings = this.columns.map((column) => {
      const heading = add(head, "th", "", column.kind === "text" ? "" : "number");
      add(heading, "button", column.name.replaceAll("_", " "));
      heading.addEventListener("click", () => this.sort(column));
      return heading;
    });
    this.filter();
  }

  sort({ name, kind, values }) {
    const sign = this.sorted.name === name ? -this.sorted.sign : kind === "text" ? 1 : -1;
    const compare = kind === "text" ? collator.compare : (a, b) => a - b;
    this.sorted = { name, sign };
    this.order.sort((a, b) =>
      values[a] === null || values[b] === null
        ? (values[a] === null) - (values[b] === null)
        : sign * compare(values[a], values[b]),
    );
    this.filter();
  }

  filter() {
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length) {
      const texts = this.data.columns.filter((column) => column.kind === "text");
      this.haystack ??= this.order.map((_, row) =>
        texts.map((column) => column.values[row]).join("\n").toLowerCase(),
      );
    }
    this.rows = this.order.filter((row) => words.every((word) => this.haystack[row].includes(word)));
    this.draw(0);
  }

  draw(page) {
    const start = page * PAGE_ROWS;
    const rows = this.rows.slice(start, start + PAGE_ROWS);
    const body = this.root.querySelector("tbody");
    this.page = page;
    body.replaceChildren();
    for (const row of rows) this.addRow(body, row);
    this.headings.forEach((heading, position) => {
      const direction = this.sorted.sign > 0 ? "ascending" : "descending";
      heading.ariaSort = this.columns[position].name === this.sorted.name ? direction : null;
    });
    const count = (amount) => amount.toLocaleString("en");
    const cut = this.order.length < this.data.total;
    this.root.querySelector("output").textContent =
      (rows.length ? `${count(start + 1)}–${count(start + rows.length)} of ${count(this.rows.length)}` : "No match") +
      (cut ? ` (the CSV file has all ${count(this.data.total)})` : "");
    this.root.querySelector(".previous").disabled = page === 0;
    this.root.querySelector(".next").disabled = start + PAGE_ROWS >= this.rows.length;
  }

  addRow(body, row) {
    const line = add(body, "tr", "", "row");
    for (const column of this.columns) {
      const text = cellText(column, row);
      const style = column.kind !== "text" ? "number" : text.length > 28 ? "long" : "short";
      add(add(line, "td", "", style), "div", text.slice(0, 600)).dir = "auto";
    }
    line.tabIndex = 0;
    line.addEventListener("click", () => this.toggle(line, row));
    line.addEventListener("keydown", (event) => event.key === "Enter" && this.toggle(line, row));
  }

  toggle(line, row) {
    if (line.nextSibling?.className === "opened") return line.nextSibling.remove();
    const opened = add(line.parentNode, "tr", "", "opened");
    const cell = add(opened, "td");
    cell.colSpan = this.columns.length;
    const holder = add(cell, "div");
    if (this.data.bars?.[row]) addBars(holder, this.data.bars[row]);
    const list = add(holder, "dl");
    for (const column of this.data.columns.filter((column) => cellText(column, row))) {
      add(list, "dt", column.name);
      add(list, "dd", cellText(column, row)).dir = "auto";
    }
    line.after(opened);
  }
}

for (const root of document.querySelectorAll(".items")) new ItemTable(root);
