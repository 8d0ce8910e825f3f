// Sorts and filters tables. All state is in the address, after the #, and `show` applies it.
const views = [];
const alphabet = new Intl.Collator("en", {numeric: true});
const state = () => new URLSearchParams(location.hash.slice(1));

function change(values) {
  const changed = state();
  for (const [name, value] of Object.entries(values)) {
    if (value) changed.set(name, value); else changed.delete(name);
  }
  history.pushState(null, "", `#${changed}`);
  show();
}

function show() {
  for (const menu of document.querySelectorAll("select")) choose(menu);
  for (const view of views) view();
}

function choose(menu, fallback = 0) {
  menu.value = state().get(menu.name);
  if (!state().has(menu.name) || menu.selectedIndex < 0) menu.selectedIndex = fallback;
}

// A missing number goes last either way.
function compare(a, b, sign) {
  const [x, y] = [a.dataset.value, b.dataset.value];
  if (x === undefined) return sign * alphabet.compare(a.textContent, b.textContent);
  return isNaN(x) - isNaN(y) || sign * (x - y) || 0;
}

function manage(box) {
  const table = box.querySelector("table"), sortKey = `sort${box.dataset.key}`;
  const heads = [...table.tHead.rows[0].cells], rows = [...table.tBodies[0].rows];
  const filters = [...box.querySelectorAll("[data-column]")];
  const metric = box.querySelector("[data-metrics]");
  const named = name => heads.find(head => head.textContent === name);
  const bestFirst = head => ("highestFirst" in head.dataset ? "-" : "") + head.textContent;
  const order = () => state().get(sortKey) || (metric?.value ? bestFirst(named(metric.value)) : "");
  let shown = "";

  function sort() {
    const sign = order().startsWith("-") ? -1 : 1, by = named(order().replace(/^-/, ""));
    const cell = row => row.cells[by.cellIndex];
    const sorted = by ? [...rows].sort((a, b) => compare(cell(a), cell(b), sign)) : rows;
    for (const row of sorted) table.tBodies[0].append(row);
    for (const head of heads) {
      head.ariaSort = head !== by ? null : sign > 0 ? "ascending" : "descending";
    }
  }

  // A column that says the same in every row moves up beside the count, to leave room for scores.
  function filter() {
    const text = (row, column) => row.cells[column].textContent;
    for (const row of rows) {
      row.hidden = filters.some(menu => menu.value && menu.value !== text(row, menu.dataset.column));
    }
    const kept = rows.filter(row => !row.hidden);
    const constant = heads.slice(1, box.dataset.left)
      .filter(head => new Set(kept.map(row => text(row, head.cellIndex))).size === 1);
    const others = [...metric.options].slice(1).filter(option => metric.value && !option.selected);
    const hidden = [...constant, ...others.map(option => named(option.value))].map(h => h.cellIndex);
    for (const row of table.rows) {
      for (const cell of row.cells) cell.hidden = hidden.includes(cell.cellIndex);
    }
    const shared = constant.map(h => `${h.textContent.toLowerCase()} ${text(kept[0], h.cellIndex)}`);
    box.querySelector("output").value = [`${kept.length} of ${rows.length} rows`, ...shared].join(", ");
  }

  views.push(() => {
    const wanted = JSON.stringify([order(), metric?.value, ...filters.map(menu => menu.value)]);
    if (wanted === shown) return;
    shown = wanted;
    sort();
    if (metric) filter();
    table.parentElement.scrollTop = 0;
  });
  for (const head of heads) {
    const first = bestFirst(head);
    const second = first.startsWith("-") ? first.slice(1) : `-${first}`;
    head.onclick = () => change({[sortKey]: order() === first ? second : first});
  }
  if (metric) metric.onchange = () => change({[metric.name]: metric.value, [sortKey]: ""});
}

document.querySelectorAll("[data-key]").forEach(manage);
for (const menu of document.querySelectorAll("select")) {
  menu.onchange ??= () => change({[menu.name]: menu.value});
}
addEventListener("popstate", show);
addEventListener("DOMContentLoaded", () => {
  show();
  // A shared link opens at the first table whose filters or order it sets.
  const isSet = element => state().has(element.name ?? `sort${element.dataset.key}`);
  const places = [...document.querySelectorAll("select, [data-key]")];
  const first = places.find(place => isSet(place) && place.offsetParent);
  (first?.form ?? first)?.scrollIntoView();
});
// An opened note widens its column, perhaps beyond the edge of the screen.
addEventListener("toggle", ({target}) => {
  if (target.open) target.scrollIntoView({block: "nearest", inline: "nearest"});
}, true);
