//! The protocol core, with no socket and in virtual time. Each module is one scenario.

mod closing;
mod connecting;
mod cursors;
mod deframing;
mod dispatch;
mod harness;
mod queues;
mod registry;
mod vectors;
mod wire;
