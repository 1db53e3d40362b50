use super::*;
use crate::testing::Random;

struct Functions([f64; WIDTH]);

impl Kernel for Functions {
    type Output = [Pack; 2];

    #[inline(always)]
    fn run<V: Lanes>(self) -> [Pack; 2] {
        let x = V::from_array(&self.0);
        [x.ln().pack(), x.exp().pack()]
    }
}

#[test]
fn ln_and_exp_are_good_to_a_few_units_in_the_last_place() {
    let mut random = Random::default();
    for path in Path::available() {
        for round in 0..2000 {
            let span = [1e-9, 0.3, 300.0][round % 3];
            let x = [(); WIDTH].map(|()| random.power_of_ten(-span, span));
            let ln = path.run(Functions(x))[0].0;
            let exp = path.run(Functions(ln))[1].0;
            for lane in 0..WIDTH {
                assert!((ln[lane] - x[lane].ln()).abs() <= 1e-15 * ln[lane].abs(), "ln {}", x[lane]);
                assert!((exp[lane] / ln[lane].exp() - 1.0).abs() <= 1e-15, "exp {}", ln[lane]);
            }
        }
    }
}

#[test]
fn exp_saturates_and_keeps_nan() {
    let infinity = f64::INFINITY;
    for path in Path::available() {
        let exp =
            path.run(Functions([0.0, -800.0, -1e300, -infinity, 800.0, 1e300, infinity, f64::NAN]))[1].0;
        assert_eq!(exp[..7], [1.0, 0.0, 0.0, 0.0, infinity, infinity, infinity]);
        assert!(exp[7].is_nan());
    }
}
