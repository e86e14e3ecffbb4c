//! The `tickwire-server` command.

use std::{io, path::PathBuf, process::ExitCode};

use clap::{Args, Parser};
use tickwire_server::{Relay, RoomKind, Server};
use tokio::net::TcpListener;

/// A WebSocket server for browser games
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Run relay rooms at /rooms/relay/NAME
    Serve(Serve),
}

#[derive(Args)]
struct Serve {
    /// The host and port to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8084")]
    listen: String,

    /// A folder of static files to serve at /
    #[arg(long, value_name = "DIR")]
    www: Option<PathBuf>,
}

#[tokio::main]
async fn main() -> ExitCode {
    let Command::Serve(options) = Command::parse();
    tracing_subscriber::fmt().with_writer(io::stderr).init();
    match serve(options).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::FAILURE
        }
    }
}

async fn serve(Serve { listen, www }: Serve) -> Result<(), String> {
    let mut server = Server::new().room("relay", RoomKind::new(|_| Relay::default()));
    if let Some(www) = www {
        if !www.is_dir() {
            return Err(format!("--www {} is not a folder", www.display()));
        }
        server = server.files("/", www);
    }
    let cannot_listen = |error| format!("cannot listen on {listen}: {error}");
    let listener = TcpListener::bind(&listen).await.map_err(cannot_listen)?;
    let address = listener.local_addr().map_err(cannot_listen)?;
    println!("listening on http://{address}");
    server.serve(listener).await.map_err(cannot_listen)
}
