// The front page: shows the ranking that the filters select, and draws it against time.
const chosen = JSON.parse(document.getElementById("chosen").textContent);
const rankings = [...document.querySelectorAll(".ranking")];
const filters = document.getElementById("filters"), chart = document.getElementById("chart");
const LINE = 15, MARGIN = {left: 46, right: 8, top: 24, bottom: 42};

function methodsOf(table) {
  const heads = [...table.tHead.rows[0].cells].map(head => head.textContent);
  const time = row => row.cells[heads.indexOf("Typical time")];
  return [...table.tBodies[0].rows].map(row => ({
    row,
    link: row.querySelector("th a"),
    rating: +row.cells[heads.indexOf("Elo")].dataset.value,
    seconds: +time(row).dataset.value,
    marks: time(row).textContent.split(" s")[1],  // what follows the unit
  }));
}

function showRanking() {
  const menus = [...filters.querySelectorAll("select")], budget = menus.pop().value;
  const ranking = rankings[chosen[menus.map(menu => menu.value).join("\n")]];
  for (const other of rankings) other.hidden = other !== ranking;
  document.getElementById("no-ranking").hidden = Boolean(ranking);
  const methods = ranking ? methodsOf(ranking.querySelector("table")) : [];
  for (const method of methods) method.row.hidden = Boolean(budget) && !(method.seconds <= budget);
  const kept = methods.filter(method => !method.row.hidden);
  filters.querySelector("output").value = `${kept.length} of ${methods.length} methods`;
  const timed = kept.filter(method => method.seconds > 0);
  chart.hidden = !timed.length;
  if (timed.length) draw(chart.querySelector("svg"), timed);
}

function add(parent, tag, attributes, text = "") {
  const element = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

function draw(svg, methods) {
  const width = chart.clientWidth;
  const height = Math.max(320, methods.length * (width < 600 ? 26 : 17));
  svg.replaceChildren();
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  const area = {...MARGIN, right: width - MARGIN.right, bottom: height - MARGIN.bottom};
  const {x, y} = drawAxes(svg, area, methods);
  const points = methods.map(m => ({...m, x: x(m.seconds), y: y(m.rating)}));
  const front = [];
  for (const point of [...points].sort((a, b) => a.x - b.x || a.y - b.y)) {
    if (!front.length || point.y < front.at(-1).y) front.push(point);
  }
  const steps = front.map(point => `H${point.x}V${point.y}`).join("");
  add(svg, "path", {class: "front", d: `M${front[0].x} ${front[0].y}${steps}`});
  const taken = points.map(p => ({left: p.x - 5, right: p.x + 5, top: p.y - 5, bottom: p.y + 5}));
  front.slice(1).forEach((to, i) => taken.push(
    {left: front[i].x, right: to.x, top: front[i].y, bottom: front[i].y},
    {left: to.x, right: to.x, top: to.y, bottom: front[i].y},
  ));
  for (const point of points.sort((a, b) => a.y - b.y)) {
    const diamond = {class: "leader", d: `M${point.x} ${point.y - 6}l6 6l-6 6l-6-6z`};
    if (front.includes(point)) add(svg, "path", diamond);
    else add(svg, "circle", {cx: point.x, cy: point.y, r: 4});
    taken.push(drawName(svg, point, area, taken));
  }
}

function drawAxes(svg, area, methods) {
  const logs = methods.map(m => Math.log10(m.seconds)), ratings = methods.map(m => m.rating);
  const [first, last] = [Math.min(...logs) - 0.35, Math.max(...logs) + 0.35];
  const [low, high] = [Math.min(...ratings) - 30, Math.max(...ratings) + 30];
  const x = s => area.left + (area.right - area.left) * (Math.log10(s) - first) / (last - first);
  const y = rating => area.bottom + (area.top - area.bottom) * (rating - low) / (high - low);
  const step = [25, 50, 100, 200].find(size => (high - low) / size < 9) ?? 500;
  for (let rating = Math.ceil(low / step) * step; rating <= high; rating += step) {
    add(svg, "path", {class: "grid", d: `M${area.left} ${y(rating)}H${area.right}`});
    add(svg, "text", {x: area.left - 6, y: y(rating) + 4, "text-anchor": "end"}, rating);
  }
  const ticks = [-3, -2, -1, 0, 1, 2, 3, 4, 5].flatMap(power => [+`1e${power}`, +`3e${power}`]);
  for (const tick of ticks.filter(s => x(s) >= area.left && x(s) <= area.right - 10)) {
    add(svg, "path", {class: "grid", d: `M${x(tick)} ${area.top}V${area.bottom}`});
    add(svg, "text", {x: x(tick), y: area.bottom + 16, "text-anchor": "middle"}, tick);
  }
  const middle = {x: (area.left + area.right) / 2, y: area.bottom + 36, "text-anchor": "middle"};
  add(svg, "text", middle, "Typical CPU seconds per fit");
  add(svg, "text", {x: 0, y: 12}, "Elo rating");
  return {x, y};
}

// The name takes the nearest place that is free. One that stands further off gets a line.
function drawName(svg, point, area, taken) {
  const name = point.link.textContent;
  const short = name.length > 24 ? `${name.slice(0, 12)}…${name.slice(-11)}` : name;
  const link = add(svg, "a", {href: point.link.getAttribute("href"), "aria-label": name});
  const text = add(link, "text", {}, short + point.marks);
  const width = text.getComputedTextLength(), places = [];
  for (let away = 0; away <= 8; away += 0.5) {
    const gap = away < 1 ? 8 : 14;
    for (const top of [-away, away].map(lines => point.y + (lines - 0.5) * LINE)) {
      for (const left of [point.x + gap, point.x - gap - width]) {
        places.push({left, right: left + width, top, bottom: top + LINE, away});
      }
    }
  }
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const outside = p => p.left < area.left || p.right > area.right || p.top < area.top || p.bottom > area.bottom;
  const cost = p => 2 * outside(p) + taken.filter(box => overlap(p, box)).length;
  const place = places.reduce((best, other) => cost(other) < cost(best) ? other : best);
  text.setAttribute("x", place.left);
  text.setAttribute("y", place.bottom - 3.5);
  if (place.away >= 1) {
    const end = place.left > point.x ? place.left - 1 : place.right + 1;
    add(svg, "path", {d: `M${point.x} ${point.y}L${end} ${place.top + LINE / 2}`});
  }
  return place;
}

views.push(showRanking);
addEventListener("resize", showRanking);
