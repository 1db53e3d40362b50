// What all charts share. Lines differ in dashes and marks as well as colour, so that they read in grey.

// Okabe and Ito's colours, which the colour-blind can tell apart.
const COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"];
// The text's width on A4 and on Letter, in pixels.
const PRINT_WIDTH = 670;
const AFTER_THE_LINES = 1;
const Y_TICKS = 7;
const PAUSE_MS = 60;
const several = data.learners.length > 1;
const charts = new Map();
let printing = false;

const cycled = (items, place) => items[place % items.length];
const colour = (place) => cycled(COLOURS, place);
// The diamond is kept for the best size.
const symbol = (place) => cycled(Object.keys(SYMBOLS).slice(0, -1), place);
const stroke = (place) => ({ color: colour(place), dash: cycled(Object.keys(DASHES), place) });
const spaced = (low, high, points) =>
  Array.from({ length: points }, (_, k) => low * (high / low) ** (k / (points - 1)));

// A learner's line, named in the legend if there are several, and its `text` at each point.
function line(place, name, x, y, text, more = {}) {
  return { name: several ? short(data.learners[place].name) : name, x, y, text, line: stroke(place), ...more };
}

const marks = (name, x, y, text, marker, more = {}) => ({ name, x, y, text, marker, ...more });
const diamond = (place) => ({ symbol: "diamond", size: 12, color: colour(place), edge: INK });
const hollow = (place) => ({ size: 10, color: "#fff", edge: colour(place) });

// A mark that all learners share has one entry in the legend.
const keyOnce = (place) => ({ unlisted: place > 0, rank: AFTER_THE_LINES });

// A straight line across the chart, at an "x" or a "y".
const rule = (name, axis, at, dash) => ({ name, axis, at, line: { color: GREY, width: 1.5, dash } });

function tick(value) {
  if (value < 0) return `-${tick(-value)}`;
  if (value >= 1e15 || (value > 0 && value < 1e-4)) return significant(value, 6).toExponential();
  const notation = value >= 1e6 ? "compact" : "standard";
  return value.toLocaleString("en-US", { notation, maximumSignificantDigits: 8 });
}

const percent = (value) => `${tick(significant(100 * value, 8))}%`;

// Logarithmic if `values` span enough for that, with at most `most` round ticks.
function wideAxis(title, values, most) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  if (!(low > 0 && high / low >= 8)) {
    return { title, most, format: tick, range: high > 0 && high - low < 4 ? [0, 2 * high] : undefined };
  }
  const decades = Math.log10(high / low);
  const steps = 3 * decades <= most ? [1, 2, 5] : 2 * decades <= most ? [1, 3] : [1];
  const ticks = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= 2 * high; power += Math.ceil(decades / most)) {
    ticks.push(...steps.map((step) => significant(step * 10 ** power, 1)));
  }
  const margin = 10 ** (0.03 * decades);
  return { title, log: true, ticks, format: tick, range: [low / margin, high * margin] };
}

const lossAxis = (title = short(data.lossTitle)) =>
  data.isMoney ? moneyAxis(title) : { title, most: Y_TICKS, format: data.isRate ? percent : tick };
const sizeAxis = (sizes, most) => wideAxis(`Number of training ${data.unit}`, sizes, most);
const moneyAxis = (title) => ({ title: `${title} (${data.currency})`, most: Y_TICKS, format: tick });

// `make(most)` gives the traces, the axes and the rules, for an x axis with room for `most` ticks.
function chart(name, make) {
  const element = document.getElementById(`${name}-chart`);
  if (!element) return;
  // A chart searches at many prices, which is slow on a phone, so it waits for a pause in the reader's moves.
  clearTimeout(element.pending);
  element.setAttribute("aria-busy", "true");
  if (charts.has(element)) element.pending = setTimeout(draw, PAUSE_MS, element, make);
  else draw(element, make);
  charts.set(element, make);
}

function draw(element, make) {
  const width = printing ? PRINT_WIDTH : element.clientWidth;
  const [isSmall, contents] = [printing || width < 500, make(Math.max(Math.floor(width / 85), 3))];
  const size = { width, height: printing ? 200 : isSmall ? 260 : 310, fontSize: isSmall ? 11 : 13 };
  element.replaceChildren(...picture(contents, size));
  element.drawn = { ...contents, width };
  element.setAttribute("aria-busy", "false");
}

function drawAll(forPrint) {
  printing = forPrint;
  charts.forEach((make, element) => draw(element, make));
}

// A phone resizes whenever its address bar slides away, which leaves the width as it is.
addEventListener("resize", () => {
  if (!printing && [...charts.keys()].some((each) => each.drawn.width !== each.clientWidth)) drawAll(false);
});
addEventListener("beforeprint", () => drawAll(true));
addEventListener("afterprint", () => drawAll(false));
