// The best single order at the reader's prices, from the table that page/offers.py makes.
// Entry 0 of the table is what is owned. If it is `contiguous`, any size from entry 1 on can be ordered.

const NEAR = 0.01;

// Binary search for the first integer from `low` to `high` that passes a monotone test. Returns `high` if none does.
function bisect(low, high, passes) {
  while (low < high) {
    const middle = low + Math.floor((high - low) / 2);
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return high;
}

class Offers {
  constructor(table, prices) {
    Object.assign(this, table, { prices, owned: table.sizes[0], last: table.sizes.length - 1 });
  }

  // The last entry at or below the size `n`.
  place(n) {
    return bisect(0, this.last, (place) => this.sizes[place + 1] > n);
  }

  // Between entries, a cubic over ln n through the four around it.
  lossAt(n, place = this.place(n)) {
    if (n === this.sizes[place]) return this.losses[place];
    const start = Math.max(1, Math.min(place - 1, this.last - 3));
    const x = this.sizes.slice(start, start + 4).map((size) => Math.log1p((size - n) / n));
    const weight = (one) => x.reduce((all, each, other) => (other === one ? all : (all * each) / (each - x[one])), 1);
    return x.reduce((sum, _, one) => sum + this.losses[start + one] * weight(one), 0);
  }

  // What the order up to `n` costs; infinite beyond the budget.
  spendAt(n, place = this.place(n)) {
    if (n === this.owned) return 0;
    const { sizes, bills, prices } = this;
    const slope = n === sizes[place] ? 0 : (bills[place + 1] - bills[place]) / (sizes[place + 1] - sizes[place]);
    const spend = prices.factor * (bills[place] + slope * (n - sizes[place])) + prices.fee;
    return spend > prices.budget * (1 + 1e-12) ? Infinity : spend;
  }

  costAt(n, place = this.place(n)) {
    const { cpu, stake } = this.prices;
    const seconds = this.runtime[0] * n ** this.runtime[1];
    return this.alreadySpent + this.spendAt(n, place) + cpu * seconds + stake * this.lossAt(n, place);
  }

  get alreadySpent() {
    return this.prices.factor * this.ownedBill;
  }

  // How the order up to `n` may turn out, as in planning/risk.py. `gain` is the fall in the cost of errors.
  outcomeAt(n) {
    const gain = this.prices.stake * (this.losses[0] - this.lossAt(n));
    const saving = this.costAt(this.owned) - this.costAt(n);
    const { orders, shares } = this.risk;
    const above = bisect(0, orders.length - 1, (place) => orders[place] >= n - this.owned);
    const below = Math.max(above - 1, 0);
    const weight = above ? Math.log((n - this.owned) / orders[below]) / Math.log(orders[above] / orders[below]) : 0;
    const savings = shares[below].map((share, k) => saving + gain * (share + weight * (shares[above][k] - share) - 1));
    savings.sort((a, b) => a - b);
    const tail = Math.floor(0.05 * savings.length);
    const lossChance = savings.filter((each) => each < 0).length / savings.length;
    return { gain, saving, lossChance, interval: [savings[tail], savings.at(-1 - tail)] };
  }

  // The sizes on sale from the entry before `place` to the one after, as two ranges.
  around(place) {
    const [here, filled] = [this.sizes[place], this.contiguous && place > 0];
    return [
      [filled && place > 1 ? this.sizes[place - 1] : here, here],
      [here, filled && place < this.last ? this.sizes[place + 1] : here],
    ];
  }

  // The size of lowest total cost. Ties go to the smaller.
  cheapest() {
    const costs = this.sizes.map((n, place) => this.costAt(n, place));
    let [best, least] = [this.owned, costs[0]];
    for (let place = 1; place <= this.last; place++) {
      if ((place > 1 && costs[place - 1] <= costs[place]) || costs[place + 1] < costs[place]) continue;
      for (const [low, high] of this.around(place)) {
        // In the millions, neighbours differ by less than rounding, so the slope is taken over a stride.
        const stride = Math.floor(low * 1e-6);
        const rises = (n) => this.costAt(Math.min(n + 1 + stride, high)) >= this.costAt(Math.max(n - stride, low));
        const size = bisect(low, high, rises);
        if (this.costAt(size) < least) [best, least] = [size, this.costAt(size)];
      }
    }
    return best;
  }

  // The ends of the contiguous run around `best` that costs within 1% of it.
  nearBest(best) {
    const ceiling = this.costAt(best) * (1 + NEAR);
    const over = (n) => this.costAt(n) > ceiling;
    let below = this.place(best);
    while (below >= 0 && !over(this.sizes[below])) below--;
    let above = this.place(best) + 1;
    while (above <= this.last && !over(this.sizes[above])) above++;
    const [inLow, inHigh] = [Math.min(this.sizes[below + 1] ?? best, best), Math.max(this.sizes[above - 1], best)];
    return [
      this.contiguous && below > 0 ? bisect(this.sizes[below], inLow, (n) => !over(n)) : inLow,
      this.contiguous && above > 1 && above <= this.last ? bisect(inHigh, this.sizes[above], over) - 1 : inHigh,
    ];
  }

  // The size that reaches `goal` for the least spending; null if none does within the limits.
  cheapestFor(goal) {
    if (this.losses[0] <= goal) return this.owned;
    let [best, least] = [null, Infinity];
    for (let place = 1; place <= this.last; place++) {
      if (this.losses[place] > goal) continue;
      const [low, high] = this.around(place)[0];
      const size = this.losses[place - 1] > goal ? bisect(low, high, (n) => this.lossAt(n) <= goal) : high;
      if (this.spendAt(size) < least) [best, least] = [size, this.spendAt(size)];
    }
    return best;
  }
}
