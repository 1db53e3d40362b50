//! The automatic forecast: its network, and the bands that the network gives.

pub mod bands;
pub mod network;
