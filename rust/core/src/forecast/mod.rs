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

/// A faster `f64::hypot`. It calls that function only if the squares overflow or underflow.
fn hypot(a: f64, b: f64) -> f64 {
    let square = a * a + b * b;
    if square.is_normal() { square.sqrt() } else { a.hypot(b) }
}
