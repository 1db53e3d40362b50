//! Small dense networks of one shape, whose outputs are averaged.

use crate::{Error, Result};

/// `weights` holds each network in turn; a layer is its matrix, a row per input, and then its bias.
pub fn mean_output(widths: &[usize], weights: &[f32], input: &[f32]) -> Result<Vec<f64>> {
    let layers = || widths.iter().zip(widths.iter().skip(1));
    let each = layers()
        .fold(0usize, |sum, (from, to)| sum.saturating_add(from.saturating_add(1).saturating_mul(*to)));
    if each == 0 || widths.contains(&0) || weights.is_empty() || !weights.len().is_multiple_of(each) {
        return Err(Error::Shape { name: "weights", found: vec![weights.len()], wanted: vec![each] });
    }
    Error::unless_length("input", input.len(), widths[0])?;

    let share = each as f64 / weights.len() as f64;
    let mut mean = vec![0.0; widths[widths.len() - 1]];
    for mut rest in weights.chunks_exact(each) {
        let mut signal = input.to_vec();
        for (depth, (from, to)) in layers().enumerate() {
            if depth > 0 {
                signal.iter_mut().for_each(|value| *value /= 1.0 + (-*value).exp());
            }
            let layer;
            (layer, rest) = rest.split_at((from + 1) * to);
            signal = affine(layer, &signal, *to);
        }
        mean.iter_mut().zip(signal).for_each(|(sum, value)| *sum += share * f64::from(value));
    }
    Ok(mean)
}

fn affine(layer: &[f32], input: &[f32], width: usize) -> Vec<f32> {
    let (matrix, bias) = layer.split_at(input.len() * width);
    let mut output = bias.to_vec();
    for (row, value) in matrix.chunks_exact(width).zip(input) {
        output.iter_mut().zip(row).for_each(|(sum, weight)| *sum += weight * value);
    }
    output
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn averages_networks_with_a_silu_between_layers() {
        let first = [2.0, 1.0, 3.0, 0.5];
        let second = [0.0, 0.0, 1.0, 4.0];
        let output = mean_output(&[1, 1, 1], &[first, second].concat(), &[1.0]).unwrap();
        let silu = 3.0 / (1.0 + (-3.0f64).exp());
        assert!((output[0] - (3.0 * silu + 0.5 + 4.0) / 2.0).abs() < 1e-6);
    }

    #[test]
    fn refuses_weights_of_another_shape() {
        assert!(mean_output(&[2, 2], &[0.0; 5], &[1.0, 1.0]).is_err());
        assert!(mean_output(&[], &[], &[]).is_err());
    }
}
