const data = JSON.parse(document.getElementById("data").textContent);
const picker = document.getElementById("picker");
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const format = (value) => value.toLocaleString("en", { maximumSignificantDigits: 4 });

// Each shown agent holds a slot, which gives it a colour for as long as it is shown.
const slots = new Map(data.ranking.slice(0, 6).map((name, slot) => [name, slot]));
slots.set(data.baseline, -1);

function pen(name) {
  const slot = slots.get(name);
  if (slot < 0) return { colour: data.baselineColour, dashed: true };
  return { colour: data.colours[slot % data.colours.length], dashed: slot >= data.colours.length };
}

function toggle(name) {
  if (!slots.delete(name)) {
    let slot = name === data.baseline ? -1 : 0;
    while ([...slots.values()].includes(slot)) slot++;
    slots.set(name, slot);
  }
  draw();
}

function add(parent, tag, attributes, text) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  if (text !== undefined) node.textContent = text;
  return parent.appendChild(node);
}

function evenTicks(top, count) {
  const unit = 10 ** Math.floor(Math.log10(top / count));
  const step = unit * [1, 2, 5, 10].find((times) => times * unit >= top / count);
  return Array.from({ length: Math.floor(top / step) + 1 }, (_, index) => index * step);
}

// Logarithmic where the shown agents differ by more than a factor of ten.
function regretAxis(chart, names) {
  const sweep = chart.ticks.length > 0;
  const finals = names.flatMap((name) => chart.lines[name][0].slice(sweep ? 0 : -1)).filter((v) => v > 0);
  const [least, most] = finals.length ? [Math.min(...finals), Math.max(...finals)] : [1, 1];
  if (most <= 10 * least) {
    return { share: (value) => value / (1.15 * most), ticks: evenTicks(1.15 * most, 5), note: "" };
  }
  const [low, high] = [Math.log10(least / (sweep ? 1.5 : 4)), Math.log10(most * 1.5)];
  const ticks = [];
  for (let power = Math.floor(low); power <= high; power++) ticks.push(10 ** power, 3 * 10 ** power);
  const share = (value) => (Math.log10(Math.max(value, 1e-300)) - low) / (high - low);
  return { share, ticks: ticks.filter((tick) => share(tick) >= 0 && share(tick) <= 1), note: " (log scale)" };
}

function plot(holder, chart) {
  const width = holder.clientWidth, height = Math.min(380, Math.max(270, 0.62 * width));
  const [left, right, top, bottom] = [52, width - 24, 30, height - 42];
  const svg = add(holder, "svg", { width, height, role: "img", "aria-label": `Regret on ${chart.title}` });
  const names = [...slots.keys()].filter((name) => Object.hasOwn(chart.lines, name));
  const axis = regretAxis(chart, names), last = chart.x.at(-1);
  const x = (value) => left + ((right - left) * value) / last;
  const y = (value) => bottom - (bottom - top) * Math.max(-1, Math.min(2, axis.share(value)));

  add(svg, "text", { x: 0, y: 16, class: "heading" }, `Regret on ${chart.title}${axis.note}`);
  add(svg, "text", { x: (left + right) / 2, y: height - 4, "text-anchor": "middle" }, chart.axis);
  for (const tick of axis.ticks) {
    add(svg, "line", { x1: left, x2: right, y1: y(tick), y2: y(tick), class: "grid" });
    add(svg, "text", { x: left - 8, y: y(tick) + 4, "text-anchor": "end" }, format(tick));
  }
  for (const tick of chart.ticks.length ? chart.x : evenTicks(last, width < 500 ? 4 : 8)) {
    const label = chart.ticks[tick] ?? format(tick), long = label.length > 8;
    const anchor = long && tick === 0 ? "start" : long && tick === last ? "end" : "middle";
    add(svg, "line", { x1: x(tick), x2: x(tick), y1: top, y2: bottom, class: "grid" });
    add(svg, "text", { x: x(tick), y: bottom + 18, "text-anchor": anchor }, label);
  }
  // A nested svg clips the lines to the axes.
  const box = [left - 5, top, right - left + 10, bottom - top];
  const area = add(svg, "svg", { x: box[0], y: box[1], width: box[2], height: box[3], viewBox: box.join(" ") });
  for (const name of names) {
    const [means, margins] = chart.lines[name], { colour, dashed } = pen(name);
    const points = (sign) => means.map((mean, i) => `${x(chart.x[i])},${y(mean + sign * margins[i])}`);
    add(area, "polygon", { points: [...points(1), ...points(-1).reverse()].join(" "), fill: colour, opacity: 0.16 });
    const stroke = { stroke: colour, "stroke-width": 2, "stroke-dasharray": dashed ? "6 4" : "none" };
    add(add(area, "polyline", { points: points(0).join(" "), fill: "none", ...stroke }), "title", {}, name);
    means.forEach((mean, i) => {
      if (!chart.ticks.length && i < means.length - 1) return;
      const dot = add(area, "circle", { cx: x(chart.x[i]), cy: y(mean), r: 3.5, fill: colour });
      add(dot, "title", {}, `${name}: ${format(mean)} ± ${format(margins[i])}`);
    });
  }
}

function fill(id, charts) {
  const grid = document.getElementById(id);
  grid?.replaceChildren(...charts.map(() => document.createElement("div")));
  charts.forEach((chart, index) => plot(grid.children[index], chart));
}

function draw() {
  all(".task").forEach((task, index) => (task.hidden = index !== picker.selectedIndex));
  const curves = data.curves.filter((chart) => chart.title === picker.value);
  document.getElementById("curve-box").hidden = !curves.length;
  fill("sweeps", data.sweeps);
  fill("curve", curves);
  for (const button of all(".legend button")) {
    const shown = slots.has(button.textContent);
    button.setAttribute("aria-pressed", shown);
    if (!shown) continue;
    const { colour, dashed } = pen(button.textContent);
    button.style.cssText = `--colour: ${colour}; --dash: ${dashed ? "dotted" : "solid"}`;
  }
}

// Empty cells go last whichever way a column is sorted.
function sortBy(heading) {
  const table = heading.closest("table"), body = table.tBodies[0];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  all("th", table).forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const rows = [...body.rows].sort((first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
    if (!a.textContent || !b.textContent) return !a.textContent - !b.textContent;
    return sign * ("value" in a.dataset ? a.dataset.value - b.dataset.value : a.textContent.localeCompare(b.textContent));
  });
  body.append(...rows);
}

for (const legend of all(".legend")) {
  for (const name of [...data.ranking, data.baseline]) {
    const button = legend.appendChild(document.createElement("button"));
    button.textContent = name;
    button.onclick = () => toggle(name);
  }
}
all("th").forEach((heading) => (heading.onclick = () => sortBy(heading)));
picker.onchange = window.onresize = draw;
draw();
