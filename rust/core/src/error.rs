//! The error type of all kernels. The bindings convert it to a Python exception.

use std::fmt;

pub type Result<T> = std::result::Result<T, Error>;

/// Why a kernel failed: an array of the wrong shape, an invalid value, an unknown name, or an interrupt.
#[derive(Debug, Clone, PartialEq)]
pub enum Error {
    Shape { name: &'static str, found: Vec<usize>, wanted: Vec<usize> },
    Value { name: &'static str, found: f64, wanted: &'static str },
    Name { kind: &'static str, found: String },
    Interrupted,
}

impl Error {
    pub(crate) fn check_length(name: &'static str, found: usize, wanted: usize) -> Result<()> {
        if found == wanted {
            return Ok(());
        }
        Err(Self::Shape { name, found: vec![found], wanted: vec![wanted] })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shape { name, found, wanted } => {
                write!(out, "{name} has shape {found:?}. Give {wanted:?}.")
            }
            Self::Value { name, found, wanted } => write!(out, "{name} holds {found}. Give {wanted}."),
            Self::Name { kind, found } => write!(out, "There is no {kind} {found:?} here."),
            Self::Interrupted => write!(out, "Interrupted."),
        }
    }
}

impl std::error::Error for Error {}
