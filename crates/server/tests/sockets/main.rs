//! The server as its clients see it, over real sockets on free loopback ports.

mod command;
mod formats;
mod relay;
mod rooms;
mod support;
mod wire;
