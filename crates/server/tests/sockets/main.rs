//! The server as its clients see it, over real sockets on free loopback ports.

mod admission;
#[cfg(feature = "redis-tests")]
mod cluster;
mod codecs;
mod command;
mod files;
mod formats;
mod gateway;
mod limits;
mod lobby;
mod memory;
mod process;
mod relay;
mod resume;
mod rooms;
mod slots;
mod support;
mod wire;
