//! The automatic forecast, for a batch of curves.
//!
//! A curve's fits are pooled into `evidence`. Its `profile` feeds the `network`, whose outputs become
//! `bands`: the coefficients of `splines`. The `guards` then look for reasons not to trust them.

pub mod bands;
pub mod batch;
pub mod evidence;
pub mod futures;
pub mod guards;
pub mod network;
pub mod profile;
pub mod runtime;
pub mod splines;

/// As `f64::hypot`, which is slow, and is needed only where a square overflows or underflows.
fn hypot(a: f64, b: f64) -> f64 {
    let square = a * a + b * b;
    if square.is_normal() { square.sqrt() } else { a.hypot(b) }
}
