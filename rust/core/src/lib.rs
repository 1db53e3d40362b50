//! The numerical kernels of dataworth. They take arrays, and do not depend on Python.

pub mod costs;
pub mod curves;
mod error;
pub mod floored;
pub mod forecast;
pub mod lines;
pub mod powers;
mod row;
pub mod simd;
#[cfg(test)]
mod testing;
pub mod workers;

pub use error::{Error, Result};
