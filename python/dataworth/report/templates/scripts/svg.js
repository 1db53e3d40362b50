// Draws a chart as SVG, with its legend and titles as ordinary text.
//
// A trace has `name`, `x` and `y`, and any of: `line` {color, dash, width}, `marker` {symbol, size, color, edge},
// `fill`, `bars` (a [low, high] for each point), `text` (for the tooltip), `unlisted` and `rank` (in the legend).
// A rule has `name`, `axis`, `at` and `line`.
// An axis has `title`, `format` and `most` ticks, and any of `log`, `range`, `ticks`, `toZero`, `signed` and `reversed`.

const [INK, GREY, GRID] = ["#1b1f24", "#565e68", "#e3e6ea"];
const DASHES = { solid: "", dash: "8 5", dashdot: "9 4 2 4", dot: "2 4", longdash: "15 6" };
// Outlines within a square from -1 to 1.
const SYMBOLS = {
  circle: "M1 0A1 1 0 1 1-1 0A1 1 0 1 1 1 0Z",
  square: "M-.9-.9H.9V.9H-.9Z",
  "triangle-up": "M0-1.2L1.15.8H-1.15Z",
  "triangle-down": "M0 1.2L1.15-.8H-1.15Z",
  cross: "M-.4-1.2H.4V-.4H1.2V.4H.4V1.2H-.4V.4H-1.2V-.4H-.4Z",
  x: "M0-.5L.6-1.1L1.1-.6L.5 0L1.1.6L.6 1.1L0 .5L-.6 1.1L-1.1.6L-.5 0L-1.1-.6L-.6-1.1Z",
  diamond: "M0-1.2L1.2 0L0 1.2L-1.2 0Z",
};
const TOOLTIP_RADIUS = 40;

// Children that are strings become text, never markup.
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const pen = ({ color, dash = "solid", width = 2 }) => ({
  fill: "none",
  stroke: color,
  "stroke-width": width,
  "stroke-dasharray": DASHES[dash],
  "stroke-linejoin": "round",
});

function mark({ symbol = "circle", size, color, edge = "none" }, [x, y]) {
  const transform = `translate(${x} ${y}) scale(${size / 2})`;
  return svg("path", { d: SYMBOLS[symbol], transform, fill: color, stroke: edge, "stroke-width": 3.4 / size });
}

// A missing point breaks the line.
const pathThrough = (points) =>
  points.map((point, k) => (point ? `${points[k - 1] ? "L" : "M"}${point.join(" ")}` : "")).join("");

// At most `most` multiples of 1, 2 or 5 times a power of ten.
function roundTicks(low, high, most) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = power * [1, 2, 5, 10].find((each) => (high - low) / (each * power) <= most);
  const start = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - start + 1 }, (_, k) => significant((start + k) * step, 12));
}

// The axis with its `ticks`, and `share`, which gives a value's place along it from 0 to 1.
function scaled(axis, values) {
  const known = [...values.filter(Number.isFinite), ...(axis.toZero ? [0] : [])];
  const [least, most] = known.length ? [Math.min(...known), Math.max(...known)] : [0, 1];
  const margin = 0.05 * (most - least > 1e-9 * most ? most - least : most || 1);
  const [low, high] = axis.range ?? [least - margin, most + margin];
  const stretch = axis.log ? Math.log : (value) => value;
  const rising = (value) => (stretch(value) - stretch(low)) / (stretch(high) - stretch(low));
  const first = axis.signed ? low : Math.max(low, 0);
  const ticks = (axis.ticks ?? roundTicks(low, high, axis.most)).filter((each) => each >= first && each <= high);
  return { ...axis, ticks, share: (value) => (axis.reversed ? 1 - rising(value) : rising(value)) };
}

function legendOf(entries) {
  const listed = entries.filter((each) => !each.unlisted).sort((a, b) => (a.rank ?? 0) - (b.rank ?? 0));
  const items = listed.map(({ name, fill, line, marker }) => {
    const sample = [
      fill && svg("path", { d: "M0 2H30V14H0Z", fill }),
      line && svg("path", { d: "M0 8H30", ...pen(line) }),
      marker && mark(marker, [15, 8]),
    ];
    return html("li", {}, svg("svg", { width: 30, height: 16 }, ...sample.filter(Boolean)), html("span", {}, name));
  });
  return html("ul", { class: "legend" }, ...items);
}

function shapesOf({ x, y, fill, line, marker, bars = [] }, place) {
  const points = x.map((each, k) => place(each, y[k]));
  const bar = ([low, high], k) => {
    const [[across, bottom], [, top]] = [place(x[k], low), place(x[k], high)];
    const d = `M${across - 6} ${top}h12m-6 0V${bottom}m-6 0h12`;
    return svg("path", { d, ...pen({ color: marker.edge ?? marker.color }) });
  };
  return [
    ...(fill ? [svg("path", { d: `${pathThrough(points)}Z`, fill })] : []),
    ...(line ? [svg("path", { d: pathThrough(points), ...pen(line) })] : []),
    ...bars.map(bar),
    ...(marker ? points.filter(Boolean).map((point) => mark(marker, point)) : []),
  ];
}

// Shows the text of the point that is nearest to the pointer. A marker is easier to hit than a line.
function withTooltip(picture, traces, place) {
  const tip = html("p", { class: "tip", hidden: "" });
  const points = traces
    .flatMap(({ x, y, text, marker }) => (text ?? []).map((words, k) => ({ at: place(x[k], y[k]), words, marker })))
    .filter((each) => each.at);
  const point = (event) => {
    const box = picture.getBoundingClientRect();
    const distance = ({ at, marker }) =>
      Math.hypot(at[0] + box.left - event.clientX, at[1] + box.top - event.clientY) - (marker?.size ?? 0);
    const nearest = points.length && lowest(points, distance);
    tip.hidden = !nearest || distance(nearest) > TOOLTIP_RADIUS;
    if (tip.hidden) return;
    tip.textContent = nearest.words;
    tip.style.left = "0";
    tip.style.left = `${Math.max(Math.min(nearest.at[0] - tip.offsetWidth / 2, box.width - tip.offsetWidth), 0)}px`;
    tip.style.top = `${Math.max(nearest.at[1] - tip.offsetHeight - 10, 0)}px`;
  };
  picture.addEventListener("pointermove", point);
  picture.addEventListener("pointerdown", point);
  picture.addEventListener("pointerleave", (event) => (tip.hidden ||= event.pointerType === "mouse"));
  return html("div", { class: "plot" }, picture, tip);
}

// The elements of a chart that is `width` by `height` pixels, with letters of `fontSize`.
function picture({ traces, rules = [], ...axes }, { width, height, fontSize }) {
  const values = (name) => [
    ...traces.flatMap((each) => [...each[name], ...(name === "y" ? (each.bars ?? []).flat() : [])]),
    ...rules.filter((each) => each.axis === name).map((each) => each.at),
  ];
  const [x, y] = ["x", "y"].map((name) => scaled(axes[name], values(name)));
  const widthOf = (text) => 0.64 * fontSize * text.length;
  const left = 10 + Math.max(0, ...y.ticks.map((each) => widthOf(y.format(each))));
  const [right, top, bottom] = [width - 10, 8, height - 2 * fontSize];
  const across = (value) => Math.round(10 * (left + (right - left) * x.share(value))) / 10;
  const down = (value) => Math.round(10 * (bottom - (bottom - top) * y.share(value))) / 10;
  const place = (a, b) => (a !== null && b !== null && Number.isFinite(across(a) + down(b)) ? [across(a), down(b)] : null);
  const straight = (axis, at, line) =>
    svg("path", { d: axis === "x" ? `M${across(at)} ${top}V${bottom}` : `M${left} ${down(at)}H${right}`, ...pen(line) });
  const xLabel = (at) => {
    const text = x.format(at);
    const middle = Math.min(across(at), width - widthOf(text) / 2);
    return svg("text", { class: "x", x: middle, y: height - 0.6 * fontSize, "text-anchor": "middle" }, text);
  };
  const yLabel = (at) => svg("text", { class: "y", x: left - 6, y: down(at), dy: "0.35em", "text-anchor": "end" }, y.format(at));
  const grid = { color: GRID, width: 1 };
  const drawing = svg(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, "font-size": fontSize },
    ...x.ticks.flatMap((at) => [straight("x", at, grid), xLabel(at)]),
    ...y.ticks.flatMap((at) => [straight("y", at, grid), yLabel(at)]),
    svg("path", { d: `M${left} ${bottom}H${right}`, ...pen({ color: GREY, width: 1 }) }),
    ...rules.filter((each) => each.at > 0 || !axes[each.axis].log).map(({ axis, at, line }) => straight(axis, at, line)),
    ...traces.map((trace) => svg("g", { "data-name": trace.name }, ...shapesOf(trace, place))),
  );
  return [
    legendOf([...traces, ...rules.map((each) => ({ ...each, rank: 2 }))]),
    html("p", { class: "y-title" }, y.title),
    withTooltip(drawing, traces, place),
    html("p", { class: "x-title" }, x.title),
  ];
}
