// Elements and charts. Text always goes in as text nodes, never as markup.

function element(tag, attributes, ...children) {
  const isSvg = ["svg", "line", "text", "polyline", "circle", "title"].includes(tag);
  const node = isSvg
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
}

const count = (number) => number.toLocaleString("en");
const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
const note = (text) => element("p", { class: "note" }, text);
const clipped = (text) => element("span", { class: "clip", dir: "auto", title: text }, text);

function card(heading, ...children) {
  const [title, control] = [heading].flat();
  const head = element("div", { class: "head" }, element("h3", {}, title), control);
  return element("section", { class: "card" }, head, ...children);
}

// A bar, and perhaps a line across it, each at a fraction of the whole length.
function track(length, mark) {
  return element("div", { class: "track" },
    element("i", { style: `width:${100 * length}%` }),
    mark ? element("b", { style: `left:${100 * mark}%` }) : null);
}

function barChart(rows) {
  const longest = Math.max(...rows.flatMap((row) => [row.value, row.mark ?? 0])) || 1;
  return element("div", { class: "bars" }, rows.map((row) => {
    const label = clipped(row.label);
    label.classList.toggle("hit", Boolean(row.isHit));
    const bar = track(row.value / longest, row.mark / longest);
    return [label, bar, element("span", { class: "value" }, percent(row.value, longest < 0.03 ? 2 : 1))];
  }));
}

// Round values, about five of them, that enclose the data.
function ticks(values) {
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  const rough = (high - low || 1) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.floor(low / step);
  const length = Math.max(2, Math.ceil(high / step) - first + 1);
  return Array.from({ length }, (_, i) => Number(((first + i) * step).toPrecision(10)));
}

// `draw` is given each point's position in the picture and returns its marks.
function xyChart(xs, ys, xLabel, yLabel, draw) {
  const [width, height, left, right, top, bottom] = [800, 300, 52, 780, 28, 256];
  const [xTicks, yTicks] = [ticks(xs), ticks(ys)];
  const scale = (axis, from, to) => (v) => from + ((v - axis[0]) / (axis.at(-1) - axis[0])) * (to - from);
  const [x, y] = [scale(xTicks, left, right), scale(yTicks, bottom, top)];
  const label = (text, x, y, anchor) => element("text", { x, y, "text-anchor": anchor }, text);
  return element("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${yLabel} by ${xLabel}` },
    yTicks.map((v) => [element("line", { x1: left, x2: right, y1: y(v), y2: y(v) }), label(v, left - 8, y(v) + 4, "end")]),
    xTicks.map((v) => label(v, x(v), bottom + 18, "middle")),
    label(xLabel, right, height - 4, "end"),
    label(yLabel, 0, 12, "start"),
    draw(xs.map((v, i) => [x(v), y(ys[i])])));
}
