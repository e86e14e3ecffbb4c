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
mod room_tests;
#[cfg(test)]
mod tests;

use std::{io, process::ExitCode, time::Duration};

use clap::{Parser, builder::RangedU64ValueParser, value_parser};
use tickwire_server::{Origin, RoomKind, Server, log_to_stderr, shutdown_signal};
use tokio::net::TcpListener;
use tracing::Level;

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
    /// Lets players reach the page by a host name, as in `http://laptop.local:8084`; may be repeated
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<Origin>,
}

#[tokio::main]
async fn main() -> ExitCode {
    let options = Options::parse();
    let _log = log_to_stderr(Level::INFO);
    if let Err(error) = serve(&options).await {
        eprintln!("error: cannot serve on {}: {error}", options.listen);
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

async fn serve(options: &Options) -> io::Result<()> {
    let (bots, round) = (options.bots, Duration::from_secs(options.round));
    let tick = Duration::from_secs(1) / TICKS_PER_SECOND;
    let stop = shutdown_signal()?;
    let listener = TcpListener::bind(&options.listen).await?;
    println!("listening on http://{}", listener.local_addr()?);
    let server = options.allow_origin.iter().cloned().fold(Server::new(), Server::allow_origin);
    server
        .room("arena", RoomKind::new(move |_| Arena::new(Game::new(bots, round))).tick_every(tick))
        .files("/", "www")
        .files("/dist", "dist")
        .serve_until(listener, stop)
        .await
}
