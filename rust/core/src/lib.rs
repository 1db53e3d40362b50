//! The numerics of dataworth. It takes arrays and knows nothing of Python.

pub mod costs;
pub mod curves;
mod error;
pub mod floored;
pub mod forecast;
pub mod lines;
pub mod powers;
pub mod simd;
#[cfg(test)]
mod testing;
pub mod workers;

pub use error::{Error, Result};
