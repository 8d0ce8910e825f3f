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

function describeTally(first, second, outcomes) {
  const [won, drawn, lost] = [..."wdl"].map(letter => outcomes.filter(o => o[1] === letter).map(o => o[0]));
  if (!won.length && !drawn.length && !lost.length) return "These two are not ranked against each other.";
  const losses = [[first, lost], [second, won]].filter(([, names]) => names.length);
  return `Datasets won: ${first} ${won.length}, ${second} ${lost.length}. Drawn: ${drawn.length}.`
    + losses.map(([method, names]) => ` ${method} lost on ${names.join(", ")}.`).join("");
}

function showPair() {
  const section = sections[menus.Preset.value], tally = document.getElementById("tally");
  tally.textContent = "These runs have no scores to compare.";
  if (!section) return;
  const pair = [offer(menus.First, section.methods, 0), offer(menus.Second, section.methods, 1)];
  const column = offer(menus.Metric, section.metrics.map(metric => metric.name), section.leading);
  const [first, second] = pair.map(index => section.methods[index]);
  const {sign, scale, outcomes} = section.metrics[column], tie = source.dataset.tie * scale;
  const theirs = new Map(section.cells[pair[1]].map(cell => [JSON.stringify(cell[0]), cell]));
  const table = document.getElementById("cells");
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
  const [us, them] = [first, second].map(name => section.ranked.indexOf(name));
  tally.textContent = describeTally(first, second, outcomes.map(([name, rows]) => [name, rows[us]?.[them]]));
}

views.push(showPair);
