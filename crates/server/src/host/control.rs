//! A hosted server's life, and the commands that concern no one room.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use tickwire_proto::{Error, ErrorCode};
use tokio::{net::TcpListener, sync::mpsc, task::spawn_blocking};
use tokio_util::sync::CancellationToken;

use super::{
    cannot_start,
    commands::ServerCommand,
    config::{ClusterConfig, Config, Endpoint, in_option},
    events::Event,
    link::Link,
    monitor,
    pipe::Pipes,
};
use crate::{Cluster, Server, admission::Gate, http::admin, lobby::Request, rooms, store::Store};

pub(super) type Commands = mpsc::UnboundedReceiver<ServerCommand>;

/// Listens until the host says stop, and then shuts down.
pub(super) async fn serve(
    config: Config,
    mut server: Server,
    link: Arc<Link>,
    commands: Commands,
) -> Result<(), Error> {
    // Ahead of the port, which a server that still has the store may have too.
    if let (Some(folder), None) = (config.store.clone(), &config.cluster) {
        let patience = server.limits.close_timeout + Duration::from_secs(2);
        let opening = spawn_blocking(move || Store::in_folder(&folder, patience));
        server.store = Some(opening.await.map_err(cannot_start)??);
    }
    let (listener, address) =
        listen(&config.listen.ok_or_else(|| cannot_start("there is no port to listen on"))?).await?;
    let mut admin_port = None;
    if let Some(admin) = &config.admin {
        let (listener, address) = listen(admin).await?;
        (server, admin_port) = (server.admin(listener), Some(address.port()));
        let (link, token) = (link.clone(), config.monitor_token);
        server.monitor = Some(admin::Monitor(Box::new(move |gate| monitor::router(gate, link, token))));
    }
    if let Some(ClusterConfig { redis, secret, advertise }) = config.cluster {
        let cluster = Cluster::connect(&redis, &advertise.unwrap_or_else(|| address.to_string()), secret.trim()).await;
        let cluster = cluster.map_err(|error| match error.code() {
            ErrorCode::BadArgument => in_option("cluster", &error),
            _ => error,
        })?;
        server.store = config.store.map(|_| Store::in_redis(cluster.redis()));
        server = server.cluster(cluster);
    }
    let stop = CancellationToken::new();
    let on_start = |gate: &Arc<Gate>| {
        link.tell(&Event::Listening { port: address.port(), admin_port });
        tokio::spawn(obey(gate.clone(), link.clone(), commands, stop.clone()));
    };
    server.serve_with(listener, on_start, stop.cancelled()).await.map_err(cannot_start)
}

pub(super) async fn obey(gate: Arc<Gate>, link: Arc<Link>, mut commands: Commands, stop: CancellationToken) {
    let mut pipes = Pipes::new(gate.clone(), link.clone());
    while let Some(command) = commands.recv().await {
        match command {
            ServerCommand::Stop if stop.is_cancelled() => {}
            ServerCommand::Stop => {
                // The rest is for writing the saves.
                let patience = gate.sessions.limits.close_timeout * 4 / 5;
                link.tell(&Event::Stopping { patience: patience.as_millis() as u64 });
                stop.cancel();
            }
            ServerCommand::CreateRoom { call, kind, request } => {
                let (gate, link) = (gate.clone(), link.clone());
                tokio::spawn(async move {
                    if let Err(error) = gate.unless_shutting_down(create_room(&gate, call, kind, &request.0)).await {
                        link.tell(&Event::NotReserved { call, error: (&error).into() });
                    }
                });
            }
            ServerCommand::Dial { socket, kind } => pipes.dial(socket, kind),
            ServerCommand::Send { socket, data } => pipes.send(socket, data.0),
            ServerCommand::HangUp { socket, code } => pipes.hang_up(socket, code),
        }
    }
}

async fn create_room(gate: &Gate, call: u32, kind: String, request: &[u8]) -> Result<(), Error> {
    let booking = gate.reserve_room(kind, Request::parse(request)?.0).await?;
    let sent = booking.events.send(rooms::Event::Reserve(booking.seat, call)).await;
    sent.map_err(|_| tickwire_room::internal::room_failed())
}

async fn listen(Endpoint { host, port }: &Endpoint) -> Result<(TcpListener, SocketAddr), Error> {
    let bound = TcpListener::bind((host.as_str(), *port)).await;
    let bound = bound.and_then(|listener| listener.local_addr().map(|address| (listener, address)));
    bound.map_err(|error| cannot_start(format!("cannot listen on {host}:{port}: {error}")))
}
