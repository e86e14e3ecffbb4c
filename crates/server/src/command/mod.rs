//! The program, which is `tickwire-server` and part of npm's `tickwire`. It is no API of its own.

mod flags;

use std::{
    ffi::OsString,
    io::{self, Write},
    net::SocketAddr,
    time::Duration,
};

use clap::Parser;
use tokio::{net::TcpListener, runtime::Runtime};

use crate::{Relay, RoomKind, Server, log_to_stderr, shutdown_signal};
use flags::{Command, Common, Gateway, Serve};

/// Runs until a signal, and returns the exit code. The first argument is the program's name.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let command = Command::parse_from(arguments);
    let runtime = Runtime::new().map_err(|error| format!("cannot start: {error}"));
    runtime
        .and_then(|runtime| runtime.block_on(serve(command)))
        .inspect_err(|cause| eprintln!("error: {cause}"))
        .is_err()
        .into()
}

async fn serve(command: Command) -> Result<(), String> {
    let (Command::Serve(Serve { common, .. }) | Command::Gateway(Gateway { common, .. })) = &command;
    let _log = log_to_stderr(common.log);
    let (listener, address) = listen(&common.listen).await?;
    let mut announcement = format!("listening on http://{address}\n");
    let mut server = with_common_flags(backend(&command), common)?;
    if let Some(admin) = &common.admin {
        let (listener, address) = listen(admin).await?;
        announcement += &format!("admin on http://{address}\n");
        server = server.admin(listener);
    }
    #[cfg(feature = "redis")]
    if let Command::Serve(flags) = &command {
        server = join_cluster(server, flags, address).await?;
    }
    // Before the address is printed, since a supervisor may signal as soon as it reads that.
    let stop = shutdown_signal().map_err(|error| format!("cannot listen for signals: {error}"))?;
    // That nobody reads it is no reason to stop.
    let _ = io::stdout().write_all(announcement.as_bytes());
    server.serve_until(listener, stop).await.map_err(|error| format!("cannot serve on {address}: {error}"))
}

async fn listen(address: &str) -> Result<(TcpListener, SocketAddr), String> {
    let bound = TcpListener::bind(address).await.and_then(|listener| listener.local_addr().map(|at| (listener, at)));
    bound.map_err(|error| format!("cannot listen on {address}: {error}"))
}

fn backend(command: &Command) -> Server {
    match command {
        Command::Serve(flags) => {
            let window = Duration::from_millis(flags.broadcast_window as u64);
            let kind = RoomKind::new(|_| Relay::default())
                .seats(flags.seats)
                .public(flags.public_rooms)
                .max_byte_rate(flags.max_byte_rate)
                .broadcast_window(window);
            Server::new().room("relay", kind).limits(flags.limits())
        }
        Command::Gateway(flags) => {
            let server = Server::new().gateway(&flags.to).limits(flags.common.limits());
            flags.proxy_protocol.map(Into::into).into_iter().fold(server, Server::proxy_protocol)
        }
    }
}

fn with_common_flags(server: Server, flags: &Common) -> Result<Server, String> {
    let server = flags.allow_origin.iter().cloned().fold(server, Server::allow_origin);
    let server = flags.trust_proxy.iter().copied().fold(server, Server::trust_proxy);
    match &flags.www {
        Some(www) if www.is_dir() => Ok(server.files("/", www)),
        Some(www) => Err(format!("--www {} is not a folder", www.display())),
        None => Ok(server),
    }
}

#[cfg(feature = "redis")]
async fn join_cluster(server: Server, flags: &Serve, listening: SocketAddr) -> Result<Server, String> {
    let Some(redis) = &flags.redis else { return Ok(server) };
    let secret = std::env::var("TICKWIRE_CLUSTER_SECRET").map_err(|error| {
        format!("--redis needs TICKWIRE_CLUSTER_SECRET, the same long random text on every node: {error}")
    })?;
    let advertise = flags.advertise.clone().unwrap_or_else(|| listening.to_string());
    // A secret that came from a file often ends in a newline on one machine and not on another.
    let cluster = crate::Cluster::connect(redis, &advertise, secret.trim()).await;
    Ok(server.cluster(cluster.map_err(|error| format!("cannot join the cluster: {}", error.message()))?))
}
