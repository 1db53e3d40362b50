// Numbers, written as model/wording.py writes them.

const data = JSON.parse(document.getElementById("data").textContent);

function fixed(value, digits) {
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, roundingMode: "halfEven" };
  return value.toLocaleString("en-US", options);
}

const count = (value) => fixed(value, 0);
const significant = (value, digits) => Number(value.toPrecision(digits));

const lowest = (items, key) => items.reduce((best, each) => (key(each) < key(best) ? each : best));

function bill(amount) {
  const [size, { currency }] = [Math.abs(amount), data];
  const isFine = size < 100 && Math.abs(size - Number(size.toFixed(2))) > 1e-9 * size;
  const plain = isFine ? size.toLocaleString("en-US", { maximumSignificantDigits: 6 }) : fixed(size, 2);
  const digits = size >= 1e15 || (size > 0 && size < 1e-12) ? significant(size, 6).toExponential() : plain;
  const [sign, shown] = [amount < 0 ? "-" : "", digits.replace(/\.00$/, "")];
  return /\p{Sc}$/u.test(currency) ? `${sign}${currency}${shown}` : `${sign}${shown} ${currency}`;
}

function known(value, interval, least = 2) {
  const [width, power] = [interval ? interval[1] - interval[0] : 0, (each) => Math.floor(Math.log10(Math.abs(each)))];
  const digits = value && width > 0 && width < Infinity ? power(value) - power(width) + 2 : least;
  const options = { maximumSignificantDigits: Math.min(Math.max(digits, least), 3), roundingMode: "halfEven", useGrouping: false };
  return Number(value.toLocaleString("en-US", options));
}

const estimate = (amount, interval, least) => `about ${bill(known(amount, interval, least))}`;

function duration(years) {
  if (years >= 2) return `${known(years)} years`;
  const days = Math.max(Math.round(365.25 * years), 1);
  return days > 60 ? `${Math.round(12 * years)} months` : `${days} day${days > 1 ? "s" : ""}`;
}

function loss(value) {
  if (data.isMoney) return bill(significant(value, 3));
  if (!data.isRate) return value >= 1000 && value < 1e15 ? count(value) : String(significant(value, 4));
  if (value <= 0 || value >= 0.1) return `${fixed(100 * Math.max(value, 0), 1)}%`;
  return `${fixed(100 * value, Math.min(1 - Math.floor(Math.log10(100 * value)) + (value >= 0.01), 6))}%`;
}

function chance(probability) {
  if (probability < 0.01) return "under 1%";
  return probability > 0.99 ? "over 99%" : `${count(100 * probability)}%`;
}

const short = (text) => text.replace(/^(.{39}).{2,}$/u, "$1…");
