//! The listener and its routes.

mod arrival;
pub(crate) mod listener;
pub(crate) mod routes;
