use ndarray::Array2;

use super::*;
use crate::curves::Table;
use crate::simd::Path;

#[test]
fn each_family_recovers_its_own_curve_on_every_path() {
    let sizes = Array2::from_shape_fn((1, 9), |(_, point)| 16.0 * 2f64.powi(point as i32));
    let cases: [(_, _, &[f64]); 5] = [
        (Family::Power, sizes.mapv(|n| 0.1 + 2.0 / n.sqrt()), &[-1.0, 0.1, 2.0, 0.5]),
        (Family::GeneralWeissTian, sizes.mapv(|n| 0.4 - 0.3 * n / (n + 900.0)), &[-1.0, 0.4, -0.3, 900.0]),
        (Family::Mmf, sizes.mapv(|n| (2e4 + 0.1 * n * n) / (4e4 + n * n)), &[-1.0, 0.5, 4e4, 0.1, 2.0]),
        (Family::Rectified, sizes.mapv(|n| 1.0 + 50.0 / (20.0 + n.sqrt())), &[-1.0, 1.0, 50.0, 0.5, 20.0]),
        // With d = 1/2, the decay is the root of a quadratic.
        (
            Family::M4,
            sizes.mapv(|n| 0.1 + 1.6 / (1.0 + (1.0 + 0.01 * n).sqrt())),
            &[-1.0, 0.1, 20.0, 0.5, 0.5, 0.9],
        ),
    ];
    for (family, errors, expected) in &cases {
        let curves = Batch::new(Table::Double(sizes.view()), Table::Double(errors.view()), None).unwrap();
        for path in Path::available() {
            let mut results = [0.0; RESULTS];
            fit(&curves, *family, true, &mut results, RESULTS, &Workers::new(1, path)).unwrap();
            for (found, expected) in results.iter().zip(*expected) {
                assert!((found / expected - 1.0).abs() < 1e-8, "{family:?}: {results:?}");
            }
        }
    }
}
