// The charts that do not depend on the sliders.

const atSize = (n, text) => `${count(n)} ${data.unit}: ${text}`;

function orderRules() {
  const { owned, buy } = data.plan ?? {};
  return [
    ...(owned ? [rule("owned", "x", owned, "dot")] : []),
    ...(buy ? [rule("after this order", "x", owned + buy, "dash")] : []),
  ];
}

function randomLine({ sizes, expected }) {
  const texts = sizes.map((n, k) => atSize(n, `${loss(expected[k])} with random rows`));
  return line(1, "with random rows instead", sizes, expected, texts);
}

function learnerTraces({ name, sizes, measured, forecast, atRandom }, place) {
  const texts = sizes.map((n, k) => atSize(n, `measured ${loss(measured[k])}`));
  const marker = { symbol: symbol(place), size: sizes.length > 30 ? 4 : 7, color: colour(place) };
  if (!forecast) return [line(place, "measured", sizes, measured, texts, { marker })];
  const { sizes: x, expected, low, high } = forecast;
  const forecasts = x.map((n, k) => atSize(n, `${loss(expected[k])} (${loss(low[k])} to ${loss(high[k])})`));
  const fill = `${colour(place)}${several ? "1f" : "30"}`;
  const band = { x: [...x, ...[...x].reverse()], y: [...low, ...[...high].reverse()], fill };
  return [
    { ...band, name: "90% interval", unlisted: several, rank: AFTER_THE_LINES },
    line(place, "forecast", x, expected, forecasts, { unlisted: several }),
    ...(atRandom && !several ? [randomLine(atRandom)] : []),
    marks("measured", sizes, measured, texts, marker, { unlisted: several, rank: -1 }),
    // One entry for both the line and its marks.
    ...(several ? [line(place, name, [], [], null, { marker })] : []),
  ];
}

chart("curve", (most) => {
  const [rules, goal] = [orderRules(), data.plan?.goal];
  const sizes = data.learners.flatMap((each) => (each.forecast ?? each).sizes);
  return {
    traces: data.learners.flatMap(learnerTraces),
    x: sizeAxis([...sizes, ...rules.map((each) => each.at)], most),
    y: lossAxis(),
    rules: [...rules, ...(goal ? [rule("goal", "y", goal.loss, "dashdot")] : [])],
  };
});

chart("chance", (most) => ({
  traces: data.learners.map(({ forecast: { sizes, chance: chances } }, place) =>
    line(place, "chance", sizes, chances, sizes.map((n, k) => atSize(n, chance(chances[k])))),
  ),
  x: sizeAxis([...data.learners[0].forecast.sizes, ...orderRules().map((each) => each.at)], most),
  y: { title: "Chance", format: percent, most: Y_TICKS, range: [-0.02, 1.02] },
  rules: [...orderRules(), rule("required confidence", "y", data.plan.goal.confidence, "dashdot")],
}));

function orderAxis(orders, most) {
  const [numbers, every] = [orders.map((each) => each.number), Math.ceil(orders.length / (2 * most))];
  const ticks = numbers.filter((_, k) => k % every === 0);
  return { title: "Order", format: tick, ticks, range: [numbers[0] - 0.5, numbers.at(-1) + 0.5] };
}

const FORECAST_STYLE = { shift: -0.06, marker: hollow(0) };
const MEASURED_STYLE = { shift: 0.06, marker: { symbol: "square", size: 10, color: INK } };

// A mark for each order that has a `value`, with a bar for its `interval`. Both are names of fields.
function orderMarks(name, all, [value, interval], { shift, marker }, write) {
  const orders = all.filter((each) => each[value] !== null);
  const values = orders.map((each) => each[value]);
  const bars = interval && orders.map((each) => each[interval] ?? [each[value], each[value]]);
  const texts = values.map((each, k) => write(each, bars?.[k]));
  return marks(name, orders.map((each) => each.number + shift), values, texts, marker, { bars });
}

chart("outcome", (most) => ({
  traces: [
    orderMarks("forecast, with its 90% interval", data.outcomes, ["expected", "interval"], FORECAST_STYLE, loss),
    orderMarks("measured", data.outcomes, ["measured"], MEASURED_STYLE, loss),
  ],
  x: orderAxis(data.outcomes, most),
  y: lossAxis(),
}));

chart("payoff", (most) => ({
  traces: [
    orderMarks("promised", data.payoff, ["promised", "promisedInterval"], FORECAST_STYLE, estimate),
    orderMarks("realised", data.payoff, ["saving", "savingInterval"], MEASURED_STYLE, estimate),
  ],
  x: orderAxis(data.payoff, most),
  y: { ...moneyAxis("Saving"), signed: true, toZero: true },
  rules: [rule("break-even", "y", 0, "dot")],
}));
