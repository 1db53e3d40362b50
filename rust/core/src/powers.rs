//! A power law at many sizes. NumPy takes powers one at a time, unless the processor has AVX-512.

use crate::simd::{Kernel, Lanes, Path, WIDTH};
use crate::{Error, Result};

/// Writes `scale * size^exponent`, to about 14 digits.
pub fn power_law(sizes: &[f64], scale: f64, exponent: f64, values: &mut [f64], path: Path) -> Result<()> {
    Error::check_length("The results", values.len(), sizes.len())?;
    path.run(PowerLaw { sizes, scale, exponent, values });
    Ok(())
}

/// The same with a scale and an exponent for each size. An exponent of 1 is exact.
pub fn power_laws(sizes: &[f64], laws: &[[f64; 2]], path: Path) -> Result<Vec<f64>> {
    Error::check_length("laws", laws.len(), sizes.len())?;
    let (mut all, mut first) = (vec![0.0; sizes.len()], 0);
    for same_law in laws.chunk_by(|a, b| a == b) {
        let ([scale, exponent], part) = (same_law[0], first..first + same_law.len());
        first = part.end;
        let (sizes, values) = (&sizes[part.clone()], &mut all[part]);
        if exponent == 1.0 {
            values.iter_mut().zip(sizes).for_each(|(value, size)| *value = scale * size);
        } else {
            path.run(PowerLaw { sizes, scale, exponent, values });
        }
    }
    Ok(all)
}

struct PowerLaw<'a> {
    sizes: &'a [f64],
    scale: f64,
    exponent: f64,
    values: &'a mut [f64],
}

impl Kernel for PowerLaw<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        for (sizes, values) in self.sizes.chunks(WIDTH).zip(self.values.chunks_mut(WIDTH)) {
            let size = V::first_eight(sizes);
            ((size.ln() * V::splat(self.exponent)).exp() * V::splat(self.scale)).store_first(values);
            let ordinary = (V::splat(f64::MIN_POSITIVE).le(size) & size.is_finite()).bitmask();
            if ordinary != u8::MAX {
                // The vector `ln` is wrong for zero, subnormal and infinite sizes, whose bits are clear.
                for lane in (0..sizes.len()).filter(|lane| ordinary & 1 << lane == 0) {
                    values[lane] = self.scale * sizes[lane].powf(self.exponent);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_systems_power_on_every_path() {
        let sizes = [0.0, 1.0, 2.0, 7.0, 1e3, 12_345.0, 1e6, 1e9, 1e15, 0.5, 3.0];
        for path in Path::available() {
            let mut values = [f64::NAN; 11];
            power_law(&sizes, 0.01, 1.3, &mut values, path).unwrap();
            for (size, value) in sizes.iter().zip(values) {
                assert!((value - 0.01 * size.powf(1.3)).abs() <= 2e-14 * value, "{size}");
            }
        }
    }
}
