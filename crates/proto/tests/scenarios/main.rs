//! The protocol core, with no socket and in virtual time. Each module is one scenario.

mod closing;
mod connecting;
mod cursors;
mod deframing;
mod dispatch;
mod format_vectors;
mod harness;
mod headers;
mod json;
mod queues;
mod registry;
mod request_model;
mod requests;
mod streams;
mod text;
mod transforms;
mod vectors;
mod wire;
