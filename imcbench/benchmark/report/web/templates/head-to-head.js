// Sets two methods side by side, in every cell that both have.
const source = document.getElementById("sections"), sections = JSON.parse(source.textContent);
const menus = document.getElementById("pair").elements;

function offer(menu, names, fallback) {
  menu.replaceChildren(...names.map(name => new Option(name, name)));
  choose(menu, Math.min(fallback, names.length - 1));
  return menu.selectedIndex;
}

function add(parent, tag, text, properties = {}) {
  const element = Object.assign(document.createElement(tag), {textContent: text, ...properties});
  return parent.appendChild(element);
}

function addNumber(row, text, isBetter) {
  const cell = row.insertCell();
  cell.dataset.value = "";
  add(cell, isBetter ? "b" : "span", text);
}

function addNotes(cell, method, notes) {
  for (const [note, meaning] of Object.entries(notes)) {
    const details = add(cell, "details", "");
    add(details, "summary", `${method}: ${note}`);
    details.append(meaning);
  }
}

function showPair() {
  const section = sections[menus.Preset.value], tally = document.getElementById("tally");
  tally.textContent = "These runs have no scores to compare.";
  if (!section) return;
  const pair = [offer(menus.First, section.methods, 0), offer(menus.Second, section.methods, 1)];
  const column = offer(menus.Metric, section.metrics.map(metric => metric.name), 0);
  const [first, second] = pair.map(index => section.methods[index]);
  const {sign, scale} = section.metrics[column], tie = source.dataset.tie * scale;
  const theirs = new Map(section.cells[pair[1]].map(cell => [JSON.stringify(cell[0]), cell]));
  const table = document.getElementById("cells"), counts = {ahead: 0, behind: 0, tied: 0, open: 0};
  table.replaceChildren();
  const head = table.createTHead().insertRow(), body = table.createTBody();
  add(head, "th", "Dataset", {scope: "col", className: "name"});
  for (const name of ["Rate", first, second, "Lead"]) add(head, "th", name, {scope: "col"});
  for (const name of ["Masking", "Notes"]) add(head, "th", name, {scope: "col", className: "words"});
  for (const [place, scores, notes] of section.cells[pair[0]]) {
    const other = theirs.get(JSON.stringify(place));
    if (!other) continue;
    const [dataset, masking, rate] = place, row = body.insertRow();
    const [[ourText, ours], [theirText, their]] = [scores[column], other[1][column]];
    const lead = ours === null || their === null ? NaN : sign * (ours - their);
    counts[isNaN(lead) ? "open" : lead > tie ? "ahead" : lead < -tie ? "behind" : "tied"]++;
    const size = scale === 100 ? lead.toFixed(2) : lead.toPrecision(4);
    add(row, "th", dataset, {scope: "row"});
    addNumber(row, rate);
    addNumber(row, ourText, lead > tie);
    addNumber(row, theirText, lead < -tie);
    addNumber(row, isNaN(lead) ? "–" : (lead > 0 ? "+" : "") + size);
    add(row, "td", masking);
    const noted = row.insertCell();
    addNotes(noted, first, notes);
    addNotes(noted, second, other[2]);
  }
  tally.textContent = `Cells with the better mean: ${first} ${counts.ahead}, ${second} `
    + `${counts.behind}. Tied: ${counts.tied}. Without both scores: ${counts.open}.`;
}

views.push(showPair);
