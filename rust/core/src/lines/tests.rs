use ndarray::{Array2, array};

use super::*;
use crate::simd::Path;

const FAMILIES: [Family; 4] = [Family::Log, Family::WeissTian, Family::Power, Family::Exponential];

#[test]
fn each_family_recovers_its_own_curve_on_every_path() {
    let sizes: Array2<f64> = array![[10.0, 30.0, 100.0, 300.0, 1000.0]];
    let truths = [(0.9, -0.1), (5.1, -5.0), (2.0, -0.5), (0.5, 0.998f64)];
    let errors = Array2::from_shape_fn((12, 5), |(row, point)| {
        let (n, (a, b)) = (sizes[[0, point]], truths[row % 4]);
        [a + b * n.ln(), a + b * n / (n + 1.0), a * n.powf(b), a * b.powf(n)][row % 4]
    });
    let curves = Batch::new(Table::Double(sizes.view()), Table::Double(errors.view()), None).unwrap();
    for path in Path::available() {
        let (mut r, mut a, mut b, mut best) = ([0.0; 48], [0.0; 48], [0.0; 48], [0; 12]);
        let fits = Results { r: &mut r, a: &mut a, b: &mut b, best: &mut best };
        fit(&curves, &FAMILIES, fits, &Workers::new(1, path)).unwrap();
        for (row, best) in best.into_iter().enumerate() {
            let (cell, truth) = (4 * row + row % 4, truths[row % 4]);
            assert_eq!(best as usize, row % 4);
            assert!((r[cell] + 1.0).abs() + (a[cell] - truth.0).abs() + (b[cell] - truth.1).abs() < 1e-12);
        }
    }
}

#[test]
fn shapes_that_do_not_match_are_refused() {
    let (three, four) = (Array2::ones((1, 3)), Array2::ones((2, 4)));
    let (three, four) = (Table::Double(three.view()), Table::Double(four.view()));
    assert!(Batch::new(three, four, None).is_err());
    let fits = Results { r: &mut [], a: &mut [], b: &mut [], best: &mut [] };
    let curves = Batch::new(three, three, None).unwrap();
    assert!(fit(&curves, &FAMILIES, fits, &Workers::new(1, Path::fastest())).is_err());
}
