// Numbers, written as model/wording.py writes them.

const data = JSON.parse(document.getElementById("data").textContent);

function fixed(value, digits) {
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, roundingMode: "halfEven" };
  return value.toLocaleString("en-US", options);
}

const count = (value) => fixed(value, 0);
const significant = (value, digits) => Number(value.toPrecision(digits));

function money(amount) {
  const size = Math.abs(amount);
  if (size >= 1e15) return amount.toExponential(2);
  if (size > 0 && size < 1) return String(significant(amount, 3));
  return fixed(amount, size >= 1000 || Number(amount.toFixed(2)) % 1 === 0 ? 0 : 2);
}

function loss(value) {
  if (!data.isRate) return value >= 1000 && value < 1e15 ? count(value) : String(significant(value, 4));
  if (value <= 0 || value >= 0.1) return `${fixed(100 * Math.max(value, 0), 1)}%`;
  return `${fixed(100 * value, Math.min(1 - Math.floor(Math.log10(100 * value)) + (value >= 0.01), 6))}%`;
}

function chance(probability) {
  if (probability < 0.01) return "under 1%";
  return probability > 0.99 ? "over 99%" : `${count(100 * probability)}%`;
}

// Plotly reads tags and entities in every label.
const plain = (text) =>
  text
    .replace(/^(.{39}).{2,}$/u, "$1…")
    .replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
