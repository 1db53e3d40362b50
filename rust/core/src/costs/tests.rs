use ndarray::ArrayView1;

use super::*;
use crate::simd::Path;
use crate::testing::Random;
use crate::workers::Workers;

fn brute_force(terms: Terms, prices: &Prices) -> (i64, f64) {
    let costs = (0..terms.sizes.len()).map(|at| (terms.sizes[at] as i64, terms.cost(at, prices)));
    costs.reduce(|best, each| if each.1 < best.1 { each } else { best }).unwrap()
}

fn columns(prices: &[Prices]) -> [Vec<f64>; 4] {
    let column = |field: fn(&Prices) -> f64| prices.iter().map(field).collect();
    [column(|p| p.per_example), column(|p| p.per_cpu_second), column(|p| p.stake), column(|p| p.fixed)]
}

fn scenarios(columns: &[Vec<f64>; 4]) -> Result<Scenarios<'_>> {
    Scenarios::new(columns.each_ref().map(ArrayView1::from))
}

fn search(terms: Terms, prices: &[Prices], path: Path) -> Result<Vec<(i64, f64)>> {
    let (mut size, mut cost) = (vec![i64::MAX; prices.len()], vec![f64::INFINITY; prices.len()]);
    let mut choices = Choices { size: &mut size, cost: &mut cost };
    search_grid(terms, &scenarios(&columns(prices))?, &mut choices, &Workers::new(1, path))?;
    Ok(size.into_iter().zip(cost).collect())
}

/// Among them are lines and parabolas that the prices cancel, so that rounding alone decides.
fn shape(random: &mut Random, sizes: &[f64]) -> Vec<f64> {
    let (kind, last, scale) = (random.below(8), sizes[sizes.len() - 1], random.power_of_ten(-3.0, 3.0));
    let value = |size: f64| match kind {
        0 => 0.1 + 2.0 / (size + 1.0).sqrt(),
        1 => random.uniform(),
        2 => (last - size) / 3.0,
        3 => (size / last).powi(2),
        4 => 1.0 - (size / last).powi(2),
        5 => 1e6 + (size / last - 0.3).powi(2) * 1e-6,
        6 => random.power_of_ten(-320.0, 308.0),
        _ => ((size * scale).sin() * 2.0).round().abs(),
    };
    sizes.iter().copied().map(value).collect()
}

#[test]
fn the_grid_search_equals_brute_force_on_every_path() {
    let mut random = Random::default();
    for _ in 0..300 {
        let (count, max_step) = (random.power_of_ten(0.0, 3.3) as usize, random.below(3) as f64 * 4.0);
        let mut size = random.power_of_ten(-1.0, 9.0).floor();
        let sizes: Vec<_> = (0..count)
            .map(|_| {
                size += random.power_of_ten(0.0, max_step).floor();
                size
            })
            .collect();
        let (seconds, errors) = (shape(&mut random, &sizes), shape(&mut random, &sizes));
        let terms = Terms { sizes: &sizes, seconds: &seconds, errors: &errors };
        let mut price = || [0.0, 0.0, 0.1, 0.1, 0.3, random.power_of_ten(-9.0, 9.0)][random.below(6)];
        let prices: Vec<_> = (0..20)
            .map(|_| Prices {
                per_example: price(),
                per_cpu_second: price(),
                stake: price(),
                fixed: price() - price(),
            })
            .collect();
        let expected: Vec<_> = prices.iter().map(|prices| brute_force(terms, prices)).collect();
        for path in Path::available() {
            assert_eq!(search(terms, &prices, path).unwrap(), expected, "{}", path.name());
        }
    }
}

#[test]
fn the_gap_search_finds_the_whole_number_between_sizes() {
    let loss = |sizes: &[f64]| sizes.iter().map(|size| 0.1 + 2.0 / size.sqrt()).collect::<Vec<_>>();
    let sizes: Vec<_> = (0..40).map(|step| (100.0 * 1.3f64.powi(step)).floor()).collect();
    let prices = columns(&[1e5, 1e9].map(|stake| Prices { per_example: 1.0, stake, ..Prices::default() }));
    for path in Path::available() {
        let (mut size, mut cost, workers) = ([0; 2], [f64::INFINITY; 2], Workers::new(1, path));
        let mut choices = Choices { size: &mut size, cost: &mut cost };
        let terms = Terms { sizes: &sizes, seconds: &[0.0; 40], errors: &loss(&sizes) };
        let mut search =
            GapSearch::start(terms, &scenarios(&prices).unwrap(), &mut choices, &workers).unwrap().unwrap();
        while !search.wanted().is_empty() {
            let errors = loss(search.wanted());
            search.tell(&vec![0.0; errors.len()], &errors, &mut choices, &workers).unwrap();
        }
        assert_eq!(size, [2154, 1_000_000]);
    }
}

#[test]
fn invalid_terms_and_prices_are_refused() {
    let valid = Terms { sizes: &[1.0, 2.0], seconds: &[0.0; 2], errors: &[0.5; 2] };
    let refused = |terms, prices| search(terms, &[prices], Path::fastest()).is_err();
    assert!(!refused(valid, Prices::default()));
    assert!(refused(valid, Prices { stake: -1.0, ..Prices::default() }));
    for terms in [
        Terms { sizes: &[], seconds: &[], errors: &[] },
        Terms { sizes: &[2.0, 1.0], ..valid },
        Terms { seconds: &[0.0], ..valid },
        Terms { errors: &[0.5, f64::NAN], ..valid },
    ] {
        assert!(refused(terms, Prices::default()));
    }
}
