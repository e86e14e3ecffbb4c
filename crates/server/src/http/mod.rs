//! The listeners and their routes.

pub(crate) mod admin;
mod arrival;
mod connection;
mod files;
#[cfg(feature = "redis")]
mod forwarding;
mod handshake;
pub(crate) mod listener;
mod pages;
pub(crate) mod routes;

pub(crate) use pages::Pages;
