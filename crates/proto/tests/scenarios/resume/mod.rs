//! The resume layer: `docs/protocol.md`.

mod client;
mod faults;
mod network;
mod server;
mod session;
mod slow_link;
mod vectors;

use tickwire_proto::internal::{Frame, FrameKind, Welcome};

const WELCOME: Welcome<'static> = Welcome { silence: 6000, grace: 30_000, token: b"sixteen-byte-key" };

/// A frame with no payload.
fn control(kind: FrameKind, ack: u32) -> Vec<u8> {
    Frame::write(kind, ack, &[])
}

fn welcome(ack: u32) -> Vec<u8> {
    Frame::write(FrameKind::Welcome, ack, &WELCOME.write())
}
