//! The listeners and their routes.

pub(crate) mod admin;
mod arrival;
mod connection;
mod files;
#[cfg(feature = "redis")]
mod forwarding;
mod handshake;
pub(crate) mod listener;
pub(crate) mod routes;
