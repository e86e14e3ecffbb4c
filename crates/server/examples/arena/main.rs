//! The demo's server: the arena at `/rooms/arena/NAME`, and the page that plays it.
//!
//! Run it from the checkout's root, after `scripts/build`:
//! `cargo run --release -p tickwire-server --example arena`

mod physics;
mod protocol;
mod room;

use std::{io, process::ExitCode, time::Duration};

use clap::Parser;
use tickwire_server::{RoomKind, Server, shutdown_signal};
use tokio::net::TcpListener;

use room::Arena;

const TICKS_PER_SECOND: u32 = 30;

/// Serves the arena demo
#[derive(Parser)]
struct Options {
    /// Where to serve the page and its rooms; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8084")]
    listen: String,
}

#[tokio::main]
async fn main() -> ExitCode {
    let Options { listen } = Options::parse();
    tracing_subscriber::fmt().with_writer(io::stderr).init();
    if let Err(error) = serve(&listen).await {
        eprintln!("error: cannot serve on {listen}: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

async fn serve(address: &str) -> io::Result<()> {
    let tick = Duration::from_secs(1) / TICKS_PER_SECOND;
    let stop = shutdown_signal()?;
    let listener = TcpListener::bind(address).await?;
    println!("listening on http://{}", listener.local_addr()?);
    Server::new()
        .room("arena", RoomKind::new(|_| Arena::default()).tick_every(tick))
        .files("/", "www")
        .files("/dist", "dist")
        .serve_until(listener, stop)
        .await
}
