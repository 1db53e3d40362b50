// What all charts share. Lines differ in dashes and marks as well as colour, so that they read in grey.

// Okabe and Ito's colours, which the colour-blind can tell apart.
const COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"];
const DASHES = ["solid", "dash", "dashdot", "dot", "longdash"];
const SYMBOLS = ["circle", "square", "triangle-up", "triangle-down", "cross", "x"];
const [INK, GREY, RULE] = ["#1b1f24", "#565e68", "#e3e6ea"];
// The text's width on A4 and on Letter, in pixels.
const PRINT_WIDTH = 670;
// Plotly gives a legend's entries the rank 1000.
const AFTER_THE_LINES = 1001;
const PAUSE_MS = 120;
const several = data.learners.length > 1;
const charts = new Map();
let printing = false;

const colour = (place) => COLOURS[place % COLOURS.length];
const symbol = (place) => SYMBOLS[place % SYMBOLS.length];
const stroke = (place) => ({ color: colour(place), dash: DASHES[place % DASHES.length], width: 2 });
const spaced = (low, high, points) =>
  Array.from({ length: points }, (_, k) => low * (high / low) ** (k / (points - 1)));

// A learner's line, named in the legend if there are several, and its `text` at each point.
function line(place, name, x, y, text, more = {}) {
  const shown = several ? plain(data.learners[place].name) : name;
  return { name: shown, x, y, text, mode: "lines", line: stroke(place), ...more };
}

function marks(name, x, y, text, marker, more = {}) {
  return { name, x, y, text, mode: "markers", cliponaxis: false, marker, ...more };
}

const diamond = (place) => ({ symbol: "diamond", size: 12, color: colour(place), line: { color: INK, width: 1.5 } });

// A mark that all learners share has one entry in the legend.
const keyOnce = (place) => ({ showlegend: place === 0, legendrank: AFTER_THE_LINES });

// A straight line across the chart, at an "x" or a "y".
function rule(name, axis, at, dash) {
  const across = axis === "x" ? "y" : "x";
  const ends = { [`${axis}0`]: at, [`${axis}1`]: at, [`${across}ref`]: "paper", [`${across}0`]: 0, [`${across}1`]: 1 };
  return { type: "line", name, showlegend: true, layer: "below", line: { color: GREY, width: 1.5, dash }, ...ends };
}

function tick(value) {
  if (value >= 1e15 || (value > 0 && value < 1e-4)) return value.toExponential(0);
  const notation = value >= 1e6 ? "compact" : "standard";
  return value.toLocaleString("en-US", { notation, maximumSignificantDigits: 6 });
}

// Logarithmic if `values` span enough for that, with at most `most` round ticks.
function wideAxis(title, values, most) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  if (!(low > 0 && high / low >= 8)) {
    const range = high - low < 4 ? [0, 2 * high] : undefined;
    return { title, range, nticks: most, tickformat: high >= 1e7 ? "~s" : ",.8~g" };
  }
  const decades = Math.log10(high / low);
  const steps = 3 * decades <= most ? [1, 2, 5] : 2 * decades <= most ? [1, 3] : [1];
  const tickvals = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= 2 * high; power += Math.ceil(decades / most)) {
    tickvals.push(...steps.map((step) => significant(step * 10 ** power, 1)));
  }
  const margin = 0.03 * decades;
  const range = [Math.log10(low) - margin, Math.log10(high) + margin];
  return { title, type: "log", tickvals, ticktext: tickvals.map(tick), range };
}

const lossAxis = (title = plain(data.lossTitle)) => ({ title, tickformat: data.isRate ? "~%" : ",.8~g" });
const sizeAxis = (sizes, most) => wideAxis(`Training ${data.unit}`, sizes, most);
const moneyAxis = (title) => ({ title, separatethousands: true, exponentformat: "B", minexponent: 6 });

// `make(most)` gives the traces, the axes and the shapes, for an x axis with room for `most` ticks.
function chart(name, make) {
  const element = document.getElementById(`${name}-chart`);
  if (!element) return;
  // Drawing is slow on a phone, so a chart waits for a pause in the reader's moves.
  clearTimeout(element.pending);
  element.setAttribute("aria-busy", "true");
  if (charts.has(element)) element.pending = setTimeout(draw, PAUSE_MS, element, make);
  else draw(element, make);
  charts.set(element, make);
}

function draw(element, make) {
  const width = printing ? PRINT_WIDTH : element.clientWidth;
  const { traces, x, y, shapes = [] } = make(Math.max(Math.floor(width / 85), 3));
  const axis = ({ title, ...rest }) => ({
    title: { text: title, standoff: 8, font: { color: GREY } },
    fixedrange: true,
    automargin: true,
    zeroline: false,
    gridcolor: RULE,
    tickangle: 0,
    ...rest,
  });
  const layout = {
    width,
    height: printing ? 270 : width < 500 ? 350 : 380,
    margin: { l: 10, r: 16, t: 10, b: 10 },
    font: { family: getComputedStyle(document.body).fontFamily, size: width < 500 || printing ? 11 : 13, color: INK },
    xaxis: { ...axis(x), showline: true, linecolor: GREY },
    yaxis: { ...axis(y), ticklabelstandoff: 4 },
    showlegend: true,
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    hovermode: "closest",
    dragmode: false,
    shapes,
  };
  const hovering = traces.map((trace) => ({ hoverinfo: trace.text ? "text" : "skip", ...trace }));
  Plotly.react(element, hovering, layout, { displayModeBar: false, typesetMath: false });
  element.setAttribute("aria-busy", "false");
}

function drawAll(forPrint) {
  printing = forPrint;
  charts.forEach((make, element) => draw(element, make));
}

// A phone resizes whenever its address bar slides away, which leaves the width as it is.
addEventListener("resize", () => {
  if (!printing && [...charts.keys()].some((each) => each.layout.width !== each.clientWidth)) drawAll(false);
});
addEventListener("beforeprint", () => drawAll(true));
addEventListener("afterprint", () => drawAll(false));
