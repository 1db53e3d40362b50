//! The automatic forecast: its network, the bands that the network gives, and buying in stages.

pub mod bands;
pub mod network;
pub mod staging;
