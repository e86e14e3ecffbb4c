//! The smallest room: `/rooms/echo/NAME` sends each packet back to its sender. The benchmarks measure it.
//!
//! `cargo run --release -p tickwire-server --example echo`

use std::{io, time::Duration};

use clap::Parser;
use tickwire_server::{Context, Error, Limits, Packet, PlayerId, Room, RoomKind, Server};
use tokio::net::TcpListener;

/// Serves rooms that echo
#[derive(Parser)]
struct Options {
    /// Where to listen; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8084")]
    listen: String,
}

struct Echo;

impl Room for Echo {
    fn packet(&mut self, cx: &mut Context, from: PlayerId, packet: &Packet) -> Result<(), Error> {
        cx.send(from, packet.cmd(), |w| w.write_bytes(packet.body()))
    }
}

#[tokio::main]
async fn main() -> io::Result<()> {
    let listener = TcpListener::bind(Options::parse().listen).await?;
    println!("listening on http://{}", listener.local_addr()?);

    // A benchmark sends faster than any game, and one of its processes answers the pings of thousands of players.
    let mut limits = Limits::default();
    limits.max_packet_rate = 10_000_000;
    limits.max_byte_rate = 1 << 30;
    limits.resume_silence = Duration::from_secs(60);
    Server::new().limits(limits).room("echo", RoomKind::new(|_| Echo)).serve(listener).await
}
