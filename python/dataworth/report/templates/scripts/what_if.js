// The reader's prices: the controls, the answers and the charts that follow them.

const form = document.getElementById("controls");
const SLIDER_END = 100;
const MOST_MARKS = 25;
const field = (name) => document.getElementById(name);
const given = (name, otherwise) => (field(name)?.value ? field(name).valueAsNumber : otherwise);

// As in model/costs.py: the lifetime, the continuous rate, and today's value of money spread over the lifetime.
function readTiming() {
  const [years, force] = [given("lifetime_years"), Math.log1p(given("discount_rate", 0) / 100)];
  const decay = force * years;
  return { years, force, discount: decay ? -Math.expm1(-decay) / decay : 1 };
}

function paybackText({ years, force, discount }, { gain, saving }) {
  if (!years) return undefined;
  if (!(saving > 0 && gain > 0)) return "never";
  const needed = (years * discount * Math.max(gain - saving, 0)) / gain;
  return duration(force ? -Math.log1p(-force * needed) / force : needed);
}

// Learners share one price list, but each supplier has its own.
function readPrices(place) {
  const [timing, key] = [readTiming(), data.suppliers ? `_${place}` : ""];
  return {
    timing,
    factor: field(`list_percent${key}`) ? given(`list_percent${key}`) / 100 : given(`per_example${key}`),
    stake: given("per_error", 0) * given("predictions", given("predictions_per_year", 0) * (timing.years ?? 0)) * timing.discount,
    fee: given(`per_order${key}`, 0),
    cpu: given("per_cpu_second", 0) + given("per_gpu_hour", 0) / 3600,
    budget: given("budget", Infinity),
  };
}

// A slider is logarithmic. At their ends, those of the fee and the rate give 0, and the budget's gives no limit.
function connect(control) {
  const [number, slider] = control.querySelectorAll("input");
  const [centre, reach] = [Number(control.dataset.centre), Number(control.dataset.reach)];
  const follow = () => {
    const place = number.value ? (SLIDER_END * Math.log(number.valueAsNumber / centre)) / Math.log(reach) : SLIDER_END;
    slider.value = Math.max(place, -SLIDER_END);
  };
  slider.addEventListener("input", () => {
    const place = slider.valueAsNumber;
    if (place === SLIDER_END && !number.required) number.value = "";
    else if (place === -SLIDER_END && /^(per_order|discount_rate)/.test(number.id)) number.value = 0;
    else number.value = place ? significant(centre * reach ** (place / SLIDER_END), reach < 10 ? 3 : 2) : centre;
  });
  number.addEventListener("input", follow);
  follow();
  slider.defaultValue = slider.value;
}

function showAnswers(answers) {
  for (const each of document.querySelectorAll("#answers [id]")) {
    each.textContent = answers[each.id] ?? (each.matches(".figure") ? "–" : "");
  }
}

function purchase(offers, size, whyNot) {
  const buy = size - offers.owned;
  const note = buy ? `For ${count(buy)} more ${data.unit}.` : whyNot;
  return { "best-size": count(size), spend: buy ? bill(offers.spendAt(size)) : "Nothing", "spend-note": note };
}

const sortedUnique = (numbers) => [...new Set(numbers)].sort((a, b) => a - b);

function sizeNote({ openEnded, owned, sizes }, best, [low, high]) {
  if (openEnded && best > owned && best === sizes.at(-1)) return "The search ends here, and the cost is still falling.";
  const [from, to] = [low, high].map((each) => Math.max(known(each, [low, high]), owned));
  return low < high && from < to ? `From about ${count(from)} to ${count(to)}, the total cost is within 1% of the lowest.` : "";
}

function outcomeAnswers(offers, size) {
  if (size === offers.owned) return { saving: "None" };
  const outcome = offers.outcomeAt(size);
  return {
    saving: estimate(outcome.saving, outcome.interval),
    "loss-chance": chance(outcome.lossChance),
    payback: paybackText(offers.prices.timing, outcome),
  };
}

// The order that the plan advises, at the reader's prices.
function orderNote(offers) {
  const { owned, buy } = data.plan;
  if (!buy) return "";
  const order = `The plan’s order of ${count(buy)} ${data.unit}${several ? `, with ${data.learners[0].name},` : ""}`;
  if (offers.spendAt(owned + buy) === Infinity) return `${order} is over this budget.`;
  const { saving, interval, lossChance } = offers.outcomeAt(owned + buy);
  return (
    `${order} costs ${bill(offers.spendAt(owned + buy))} at these prices, and should ${saving < 0 ? "lose" : "save"} ` +
    `${estimate(Math.abs(saving), interval)}. The chance that it loses money is ${chance(lossChance)}.`
  );
}

function showPrices() {
  const results = data.learners.map(({ name, offers: table }, place) => {
    const offers = new Offers(table, readPrices(place));
    const best = offers.cheapest();
    // The rows that are owned cost the same, whichever supplier labels the rest.
    const cost = offers.costAt(best) - (data.suppliers ? offers.alreadySpent : 0);
    return { name, offers, best, cost, near: offers.nearBest(best) };
  });
  const { name, offers, best, cost, near } = lowest(results, (each) => each.cost);
  if (!Number.isFinite(cost)) return showAnswers({ "size-note": "These prices are too large to compute with." });
  const canOrder = offers.sizes.some((n, place) => place && offers.spendAt(n, place) < Infinity);
  showAnswers({
    ...purchase(offers, best, canOrder ? "Buying does not pay." : "The limits allow no order."),
    learner: data.suppliers && best === offers.owned ? "None" : name,
    "size-note": sizeNote(offers, best, near),
    ...outcomeAnswers(offers, best),
    "order-note": orderNote(results[0].offers),
    "loss-note": `${data.lossTitle}: ${loss(offers.lossAt(best))}.`,
  });
  chart("cost", (most) => costChart(results, most));
  chart("price", (most) => priceChart(results, offers.prices, most));
}

function costChart(results, most) {
  const end = Math.max(...results.flatMap(({ offers, best, near }) => [4 * offers.owned, 3 * best, 1.2 * near[1]]));
  const traces = results.flatMap(({ offers, best, near }, place) => {
    const costs = (sizes) => sizes.map((n) => offers.costAt(n) - offers.alreadySpent);
    const series = (sizes) => [sizes, costs(sizes), costs(sizes).map((cost, k) => atSize(sizes[k], estimate(cost, null, 3)))];
    const onSale = offers.sizes.filter((n, k) => n > 0 && n <= end && offers.spendAt(n, k) < Infinity);
    const every = Math.ceil(onSale.length / 400);
    const sizes = sortedUnique([...onSale.filter((_, k) => k < 2 || k % every === 0), best, ...near]);
    const nearSizes = sizes.filter((n) => n >= near[0] && n <= near[1]);
    const wide = { color: `${colour(place)}48`, width: 12 };
    const dotted = sizes.length <= MOST_MARKS && { marker: { symbol: symbol(place), size: 6, color: colour(place) } };
    return [
      { name: "within 1%", x: nearSizes, y: costs(nearSizes), line: wide, ...keyOnce(place) },
      line(place, "total cost", ...series(sizes), dotted || {}),
      marks("buying nothing", ...series([offers.owned]), hollow(place), keyOnce(place)),
      marks("best", ...series([best]), diamond(place), keyOnce(place)),
    ];
  });
  const sizes = traces.flatMap((each) => each.x).filter((n) => n > 0);
  return { traces, x: sizeAxis(sizes, most), y: moneyAxis("Expected total cost from now on") };
}

function priceChart(results, prices, most) {
  const input = field("list_percent") ?? field("per_example");
  const [now, perUnit] = [input.valueAsNumber, input.id === "list_percent" ? 0.01 : 1];
  const centre = now || Number(input.parentNode.dataset.centre);
  // Extend the range mostly towards the price at which the verdict changes.
  const start = centre / (results.some(({ offers, best }) => best > offers.owned) ? 20 : 300);
  const x = spaced(start, 1000 * start, 61);
  const sizes = results.map((_, place) =>
    x.map((price) => new Offers(data.learners[place].offers, { ...prices, factor: price * perUnit }).cheapest()),
  );
  const text = (price, size) => `At ${perUnit === 1 ? bill(significant(price, 3)) : `${significant(price, 3)}%`}: ${count(size)} ${data.unit}`;
  const traces = results.flatMap(({ best }, place) => [
    line(place, "best size", x, sizes[place], x.map((price, k) => text(price, sizes[place][k]))),
    marks("at this price", [now], [best], [text(now, best)], diamond(place), keyOnce(place)),
  ]);
  const { owned } = results[0].offers;
  return {
    traces,
    x: wideAxis(input.labels[0].textContent, x, most),
    y: wideAxis(`Best size (${data.unit})`, [...sizes.flat(), owned, ...results.map((each) => each.best)], Y_TICKS),
    rules: [rule("owned", "y", owned, "dot")],
  };
}

function showGoal() {
  const goal = significant(given("goal") / (data.isRate ? 100 : 1), 15);
  const results = data.learners.map(({ name, offers: table }, place) => {
    const offers = new Offers(table, readPrices(place));
    const size = offers.cheapestFor(goal);
    return { name, offers, size, spend: size === null ? Infinity : offers.spendAt(size) };
  });
  const { name, offers, size } = lowest(results, (each) => each.spend);
  if (size === null) showAnswers({ "best-size": "Out of reach", "size-note": "No order within the limits reaches it with the required confidence." });
  else showAnswers({ ...purchase(offers, size, "The goal is met."), learner: name });
  chart("goal", (most) => goalChart(results, goal, most));
}

function goalChart(results, goal, most) {
  const text = (aim, spend) => `${loss(aim)} for ${bill(spend)}`;
  const traces = results.flatMap(({ offers, size, spend }, place) => {
    const end = Math.max(30 * offers.owned, 3 * size);
    const within = offers.losses.filter((_, k) => offers.sizes[k] <= end);
    const aims = sortedUnique(within.filter((_, k) => k % Math.ceil(within.length / 80) === 0));
    const spends = aims.map((aim) => offers.cheapestFor(aim)).map((n) => (n === null ? null : offers.spendAt(n)));
    const texts = aims.map((aim, k) => text(aim, spends[k] ?? 0));
    const here = marks("this goal", [goal], [spend], [text(goal, spend)], diamond(place), keyOnce(place));
    return [line(place, "spending", aims, spends, texts), ...(size === null ? [] : [here])];
  });
  return {
    traces,
    x: { ...lossAxis("Goal"), most, reversed: true },
    y: { ...moneyAxis("Spending"), toZero: true },
  };
}

function update() {
  const numbers = [...form.querySelectorAll("[type=number]")];
  const moved = numbers.some((each) => each.value !== each.defaultValue);
  const wrong = numbers.find((each) => !each.validity.valid);
  form.querySelector("button").disabled = !moved;
  field("remark").textContent = wrong
    ? `${wrong.labels[0].textContent}: give a number, 0 or more.`
    : moved
      ? "You changed a value, so the figures below differ from the plan."
      : "These are the values that the plan uses.";
  if (wrong) showAnswers({});
  else (data.plan.goal ? showGoal : showPrices)();
}

if (form) {
  field("what-if").hidden = false;
  form.querySelectorAll(".control").forEach(connect);
  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  // The fields have their old values only once the event is over.
  form.addEventListener("reset", () => setTimeout(update));
  update();
}
