//! The demo's server: the arena at `/rooms/arena/NAME`, and the page that plays it.
//!
//! Run it from the checkout's root, after `scripts/build`:
//! `cargo run --release -p tickwire-server --example arena`

mod bots;
mod game;
mod inputs;
mod movement;
mod physics;
mod protocol;
mod room;
#[cfg(test)]
mod tests;

use std::{io, process::ExitCode, time::Duration};

use clap::{Parser, builder::RangedU64ValueParser, value_parser};
use tickwire_server::{RoomKind, Server, shutdown_signal};
use tokio::net::TcpListener;

use game::Game;
use room::Arena;

const TICKS_PER_SECOND: u32 = 20;

/// Serves the arena demo
#[derive(Parser)]
struct Options {
    /// Where to serve the page and its rooms; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8084")]
    listen: String,
    /// How many bots play in each room
    #[arg(long, value_name = "N", default_value_t = 3)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(0..=bots::NAMES.len() as u64))]
    bots: usize,
    /// How long a round lasts
    #[arg(long, value_name = "SECONDS", default_value_t = 90, value_parser = value_parser!(u64).range(1..=3600))]
    round: u64,
}

#[tokio::main]
async fn main() -> ExitCode {
    let Options { listen, bots, round } = Options::parse();
    tracing_subscriber::fmt().with_writer(io::stderr).init();
    if let Err(error) = serve(&listen, bots, Duration::from_secs(round)).await {
        eprintln!("error: cannot serve on {listen}: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

async fn serve(address: &str, bots: usize, round: Duration) -> io::Result<()> {
    let tick = Duration::from_secs(1) / TICKS_PER_SECOND;
    let stop = shutdown_signal()?;
    let listener = TcpListener::bind(address).await?;
    println!("listening on http://{}", listener.local_addr()?);
    Server::new()
        .room("arena", RoomKind::new(move |_| Arena::new(Game::new(bots, round))).tick_every(tick))
        .files("/", "www")
        .files("/dist", "dist")
        .serve_until(listener, stop)
        .await
}
