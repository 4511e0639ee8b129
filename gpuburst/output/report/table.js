// Sorts, filters and pages the table. Only one page of rows is ever in the document.
"use strict";

const PAGE = 100;
const element = (id) => document.getElementById(id);
const { length, columns } = JSON.parse(element("data").textContent);
const [head, body] = element("rows").children;
const collator = new Intl.Collator(undefined, { numeric: true });
const original = Array.from({ length }, (_, row) => row);
let order = original;
let shown = original;
let first = 0;

const folded = (text) => text.normalize("NFC").toLowerCase();

function decoded({ kind, values }) {
  if (kind === "f") {
    const number = (text) => (text === "nan" ? null : Number(text.replace("inf", "Infinity")));
    return values.split(",").map(number);
  }
  if (kind === "b") return values.map((value) => (value === null ? "" : value ? "yes" : "no"));
  return "iu".includes(kind) ? values : values.map((value) => String(value ?? ""));
}

function formatted(column, value) {
  if (value === null || !column.isNumber) return value ?? "";
  const size = Math.abs(value);
  if (column.kind !== "f") return value.toLocaleString("en");
  if (size >= 100) {
    return value.toLocaleString("en", { minimumFractionDigits: 1, maximumFractionDigits: 1 });
  }
  return size > 0 && size < 1e-4 ? value.toExponential(2) : value.toPrecision(3);
}

// A test of a number, or null if the query is none of 5, <5, <=5, >5, >=5 and 1..5.
function numberTest(query) {
  const plain = query.replace(/\s|(?<=[1-9]\d*),(?=\d{3}(?!\d))/g, "").replaceAll("−", "-");
  const [, operator, rest] = plain.replaceAll(",", ".").match(/^([<>]?=?)(.*)$/);
  const ends = rest.split("..").map((end) => (end ? Number(end) : NaN));
  if (ends.some(Number.isNaN) || ends.length > (operator ? 1 : 2)) return null;
  const [low, high] = [ends[0], ends.at(-1)];
  const tests = {
    "<": (value) => value < low,
    "<=": (value) => value <= low,
    ">": (value) => value > low,
    ">=": (value) => value >= low,
  };
  const test = tests[operator] ?? ((value) => low <= value && value <= high);
  return (value) => value !== null && test(value);
}

function textTest(query) {
  const wanted = folded(query);
  return (value) => {
    const text = folded(value);
    return text.includes(wanted) || `=${text}` === wanted;
  };
}

function filter() {
  shown = order;
  for (const { input, isNumber, values } of columns) {
    const query = input.value.trim();
    const test = query && (isNumber ? numberTest(query) : textTest(query));
    input.setAttribute("aria-invalid", test === null);
    if (test) shown = shown.filter((row) => test(values[row]));
  }
  turnTo(0);
}

// Ascending, then descending, then as it came. Missing numbers stay last.
function sortBy({ heading, isNumber, values }) {
  const next = { ascending: "descending", descending: "none" }[heading.ariaSort] ?? "ascending";
  for (const other of columns) other.heading.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", next);
  const sign = next === "ascending" ? 1 : -1;
  const compare = isNumber
    ? (a, b) => (a === null) - (b === null) || sign * ((a > b) - (a < b))
    : (a, b) => sign * collator.compare(a, b);
  order = next === "none" ? original : [...original].sort((a, b) => compare(values[a], values[b]));
  filter();
}

function turnTo(start) {
  first = start;
  const rows = shown.slice(first, first + PAGE);
  body.replaceChildren();
  for (const row of rows) {
    const line = body.insertRow();
    for (const column of columns) {
      const cell = line.insertCell();
      cell.className = column.heading.className;
      cell.appendChild(document.createElement("bdi")).append(formatted(column, column.values[row]));
    }
  }
  const [from, to, matching, all] = [first + 1, first + rows.length, shown.length, length].map(
    (number) => number.toLocaleString("en"),
  );
  element("status").textContent =
    (rows.length ? `Rows ${from} to ${to} of ${matching}` : "No rows") +
    (shown.length < length ? `, filtered from ${all}.` : ".");
  element("previous").disabled = first === 0;
  element("next").disabled = first + PAGE >= shown.length;
  element("rows").parentElement.scrollTop = 0;
}

const terms = [...document.querySelectorAll("#meanings dt")];
const meanings = new Map(terms.map((dt) => [dt.textContent, dt.nextElementSibling.textContent]));
const [headings, filters] = [head.insertRow(), head.insertRow()];
for (const column of columns) {
  column.values = decoded(column);
  column.isNumber = "iuf".includes(column.kind);
  column.heading = headings.appendChild(document.createElement("th"));
  column.heading.className = column.isNumber || column.name === "left" ? "right" : "";
  column.heading.title = meanings.get(column.name) ?? "";
  column.heading.appendChild(document.createElement("button")).append(column.name);
  column.heading.addEventListener("click", () => sortBy(column));
  column.input = filters.insertCell().appendChild(document.createElement("input"));
  column.input.setAttribute("aria-label", `Filter ${column.name}`);
  column.input.addEventListener("input", filter);
}
element("previous").addEventListener("click", () => turnTo(first - PAGE));
element("next").addEventListener("click", () => turnTo(first + PAGE));
element("live").hidden = false;
turnTo(0);
