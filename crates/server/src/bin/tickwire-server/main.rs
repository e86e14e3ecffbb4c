//! The `tickwire-server` command.

mod flags;

use std::{io, process::ExitCode, time::Duration};

use clap::Parser;
use tickwire_server::{Relay, RoomKind, Server, shutdown_signal};
use tokio::net::TcpListener;

use flags::{Command, Common, Serve};

#[tokio::main]
async fn main() -> ExitCode {
    match run(Command::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::FAILURE
        }
    }
}

async fn run(command: Command) -> Result<(), String> {
    match command {
        Command::Serve(flags) => listen(relay(&flags)?, flags.common).await,
        Command::Gateway(flags) => {
            listen(Server::new().gateway(flags.to).limits(flags.common.limits()), flags.common).await
        }
    }
}

fn relay(flags: &Serve) -> Result<Server, String> {
    let window = Duration::from_millis(flags.broadcast_window as u64);
    let kind = RoomKind::new(|_| Relay::default()).seats(flags.seats).broadcast_window(window);
    let server = Server::new().room("relay", kind).limits(flags.limits());
    match &flags.www {
        Some(www) if www.is_dir() => Ok(server.files("/", www)),
        Some(www) => Err(format!("--www {} is not a folder", www.display())),
        None => Ok(server),
    }
}

async fn listen(server: Server, Common { listen, allow_origin, log, .. }: Common) -> Result<(), String> {
    tracing_subscriber::fmt().with_max_level(log).with_writer(io::stderr).init();
    let server = allow_origin.into_iter().fold(server, Server::allow_origin);
    // Before the address is printed, since a supervisor may signal as soon as it reads that.
    let stop = shutdown_signal().map_err(|error| format!("cannot listen for signals: {error}"))?;
    let cannot_listen = |error| format!("cannot listen on {listen}: {error}");
    let listener = TcpListener::bind(&listen).await.map_err(cannot_listen)?;
    let address = listener.local_addr().map_err(cannot_listen)?;
    println!("listening on http://{address}");
    server.serve_until(listener, stop).await.map_err(cannot_listen)
}
