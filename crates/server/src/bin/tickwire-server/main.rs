//! The `tickwire-server` command.

mod flags;

use std::{env, io, net::SocketAddr, process::ExitCode, time::Duration};

use clap::Parser;
use tickwire_server::{Cluster, Relay, RoomKind, Server, shutdown_signal};
use tokio::net::TcpListener;

use flags::{Command, Gateway, Serve};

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
    let (Command::Serve(Serve { common, .. }) | Command::Gateway(Gateway { common, .. })) = &command;
    tracing_subscriber::fmt().with_max_level(common.log).with_writer(io::stderr).init();
    let cannot_listen = |error| format!("cannot listen on {}: {error}", common.listen);
    let listener = TcpListener::bind(&common.listen).await.map_err(cannot_listen)?;
    let address = listener.local_addr().map_err(cannot_listen)?;
    let server = match &command {
        Command::Serve(flags) => join_cluster(relay(flags)?, flags, address).await?,
        Command::Gateway(flags) => Server::new().gateway(&flags.to).limits(common.limits()),
    };
    let server = common.allow_origin.iter().cloned().fold(server, Server::allow_origin);
    // Before the address is printed, since a supervisor may signal as soon as it reads that.
    let stop = shutdown_signal().map_err(|error| format!("cannot listen for signals: {error}"))?;
    println!("listening on http://{address}");
    server.serve_until(listener, stop).await.map_err(cannot_listen)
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

async fn join_cluster(server: Server, flags: &Serve, listening: SocketAddr) -> Result<Server, String> {
    let Some(redis) = &flags.redis else { return Ok(server) };
    let secret = env::var("TICKWIRE_CLUSTER_SECRET").map_err(|error| {
        format!("--redis needs TICKWIRE_CLUSTER_SECRET, the same long random text on every node: {error}")
    })?;
    let advertise = flags.advertise.clone().unwrap_or_else(|| listening.to_string());
    // A secret that came from a file often ends in a newline on one machine and not on another.
    let cluster = Cluster::connect(redis, &advertise, secret.trim()).await;
    Ok(server.cluster(cluster.map_err(|error| format!("cannot join the cluster: {}", error.message()))?))
}
