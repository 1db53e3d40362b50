//! Small dense networks of one shape, whose outputs are averaged.

use std::f32::consts::{LN_2, LOG2_E};

use crate::simd::{Kernel, Lanes, Path, SinglePack, Singles, WIDTH};
use crate::{Error, Result};

const LANES: usize = 2 * WIDTH;
/// This many rows of input share each load of the weights.
const ROWS_AT_ONCE: usize = 4;

/// The weights, laid out for vectors.
pub struct Network {
    widths: Vec<usize>,
    /// Each network's layers in turn. A layer has a row of packs for each input, and then one for the bias.
    layers: Vec<Vec<SinglePack>>,
}

/// A row of packs for each input of a batch.
#[derive(Default)]
pub(super) struct Activations {
    inputs: Vec<SinglePack>,
    before: Vec<SinglePack>,
    after: Vec<SinglePack>,
    sums: Vec<SinglePack>,
}

impl Network {
    /// `weights` holds each network in turn; a layer is its matrix, a row per input, and then its bias.
    pub fn new(widths: &[usize], weights: &[f32]) -> Result<Self> {
        let shapes = || widths.iter().zip(widths.iter().skip(1));
        let per_network = shapes()
            .fold(0usize, |sum, (from, to)| sum.saturating_add(from.saturating_add(1).saturating_mul(*to)));
        if per_network == 0
            || widths.contains(&0)
            || weights.is_empty()
            || !weights.len().is_multiple_of(per_network)
        {
            return Err(Error::Shape {
                name: "weights",
                found: vec![weights.len()],
                wanted: vec![per_network],
            });
        }
        let mut layers = Vec::new();
        for mut rest in weights.chunks_exact(per_network) {
            for (from, to) in shapes() {
                let layer;
                (layer, rest) = rest.split_at((from + 1) * to);
                layers.push(layer.chunks_exact(*to).flat_map(packs).collect());
            }
        }
        Ok(Self { widths: widths.to_vec(), layers })
    }

    pub(super) fn check_shape(&self, inputs: usize, outputs: usize) -> Result<()> {
        Error::check_length("The network's input", self.widths[0], inputs)?;
        Error::check_length("The network's output", self.widths[self.widths.len() - 1], outputs)
    }

    /// The mean output for each input. Call `check_shape` first. No bit of a row depends on another row.
    pub(super) fn apply<const INPUTS: usize, const OUTPUTS: usize>(
        &self,
        inputs: &[[f32; INPUTS]],
        activations: &mut Activations,
        path: Path,
    ) -> impl Iterator<Item = [f64; OUTPUTS]> {
        activations.inputs.clear();
        activations.inputs.extend(inputs.iter().flat_map(|row| packs(row)));
        activations.sums.clear();
        activations.sums.resize(inputs.len() * OUTPUTS.div_ceil(LANES), SinglePack::default());
        path.run(Forward { network: self, rows: inputs.len(), activations });
        let share = (self.widths.len() - 1) as f64 / self.layers.len() as f64;
        let rows = activations.sums.chunks_exact(OUTPUTS.div_ceil(LANES));
        rows.map(move |sums| std::array::from_fn(|at| share * f64::from(sums[at / LANES].0[at % LANES])))
    }
}

fn packs(row: &[f32]) -> impl Iterator<Item = SinglePack> {
    row.chunks(LANES).map(|values| {
        let mut pack = SinglePack::default();
        pack.0[..values.len()].copy_from_slice(values);
        pack
    })
}

struct Forward<'a> {
    network: &'a Network,
    rows: usize,
    activations: &'a mut Activations,
}

impl Kernel for Forward<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        let (Activations { inputs, before, after, sums }, widths) = (self.activations, &self.network.widths);
        for layers in self.network.layers.chunks_exact(widths.len() - 1) {
            for (depth, weights) in layers.iter().enumerate() {
                let layer = Layer { weights, from: widths[depth], packs: widths[depth + 1].div_ceil(LANES) };
                if depth > 0 {
                    std::mem::swap(before, after);
                    for pack in before.iter_mut() {
                        silu(pack);
                    }
                }
                after.resize(self.rows * layer.packs, SinglePack::default());
                layer.apply::<V::Singles>(if depth == 0 { inputs } else { before }, after);
            }
            for (sum, output) in sums.iter_mut().zip(&*after) {
                *sum = V::Singles::load(output).mul_add(1.0, V::Singles::load(sum)).pack();
            }
        }
    }
}

struct Layer<'a> {
    weights: &'a [SinglePack],
    from: usize,
    packs: usize,
}

impl Layer<'_> {
    #[inline(always)]
    fn apply<S: Singles>(&self, inputs: &[SinglePack], outputs: &mut [SinglePack]) {
        let (stride, rows, mut row) = (self.from.div_ceil(LANES), outputs.len() / self.packs, 0);
        while row < rows {
            let (inputs, outputs) = (&inputs[row * stride..], &mut outputs[row * self.packs..]);
            row += match (rows - row >= ROWS_AT_ONCE, S::IN_REGISTERS) {
                (true, 32..) if self.packs.is_multiple_of(4) => {
                    self.block::<S, ROWS_AT_ONCE, 4>(inputs, outputs)
                }
                (true, 8..) => self.block::<S, ROWS_AT_ONCE, 1>(inputs, outputs),
                _ if self.packs.is_multiple_of(2) => self.block::<S, 1, 2>(inputs, outputs),
                _ => self.block::<S, 1, 1>(inputs, outputs),
            };
        }
    }

    /// Computes the first `ROWS` rows, keeping `PACKS` sums for each in registers. Returns `ROWS`.
    #[inline(always)]
    fn block<S: Singles, const ROWS: usize, const PACKS: usize>(
        &self,
        inputs: &[SinglePack],
        outputs: &mut [SinglePack],
    ) -> usize {
        let stride = self.from.div_ceil(LANES);
        for first in (0..self.packs).step_by(PACKS) {
            let mut sums = [self.load::<S, PACKS>(self.from, first); ROWS];
            for part in 0..stride {
                let values: [&SinglePack; ROWS] = std::array::from_fn(|row| &inputs[row * stride + part]);
                for lane in 0..LANES.min(self.from - part * LANES) {
                    let weights = self.load::<S, PACKS>(part * LANES + lane, first);
                    for (sums, values) in sums.iter_mut().zip(values) {
                        for (sum, weights) in sums.iter_mut().zip(weights) {
                            *sum = weights.mul_add(values.0[lane], *sum);
                        }
                    }
                }
            }
            for (row, sums) in sums.into_iter().enumerate() {
                for (output, sum) in outputs[row * self.packs + first..][..PACKS].iter_mut().zip(sums) {
                    *output = sum.pack();
                }
            }
        }
        ROWS
    }

    #[inline(always)]
    fn load<S: Singles, const PACKS: usize>(&self, input: usize, first: usize) -> [S; PACKS] {
        let packs = &self.weights[input * self.packs + first..][..PACKS];
        let mut vectors = [S::load(&packs[0]); PACKS];
        for (vector, pack) in vectors.iter_mut().zip(packs) {
            *vector = S::load(pack);
        }
        vectors
    }
}

/// x / (1 + exp(-x)), without branches, so that the compiler runs it on vectors.
#[inline(always)]
fn silu(pack: &mut SinglePack) {
    // Adding this leaves the nearest whole number, biased as an exponent, in the lowest bits.
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32 + 127.0;
    for x in &mut pack.0 {
        let power = (-*x * LOG2_E).clamp(-60.0, 60.0);
        let rounded = power + ROUNDER;
        let rest = (power - (rounded - ROUNDER)) * LN_2;
        let series = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
        let exp = series.into_iter().fold(1.0 / 720.0, |sum, term| sum * rest + term);
        // Shifting those bits into the exponent field makes the float 2^whole.
        *x /= 1.0 + exp * f32::from_bits(rounded.to_bits() << 23);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn averages_networks_with_a_silu_between_layers() {
        let network = Network::new(&[1, 1, 1], &[2.0, 1.0, 3.0, 0.5, 0.0, 0.0, 1.0, 4.0]).unwrap();
        let inputs = [[1.0], [-3.0], [0.1], [-80.0], [7.0]];
        for path in Path::available() {
            for ([output], [input]) in network.apply(&inputs, &mut Activations::default(), path).zip(inputs) {
                let hidden = 2.0 * f64::from(input) + 1.0;
                let silu = hidden / (1.0 + (-hidden).exp());
                assert!((output - (3.0 * silu + 0.5 + 4.0) / 2.0).abs() < 1e-5);
            }
        }
    }

    #[test]
    fn refuses_weights_of_another_shape() {
        assert!(Network::new(&[2, 2], &[0.0; 5]).is_err());
        assert!(Network::new(&[], &[]).is_err());
    }
}
