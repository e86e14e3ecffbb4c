//! The host's options, as JSON. `js/server/options.ts` has checked their types; what is possible is known here.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc, time::Duration};

use axum::http::Uri;
use futures_util::FutureExt;
use serde::Deserialize;
use tickwire_proto::{Error, ErrorCode};

use super::{
    audience::{Audience, StateConfig},
    hooks,
    link::Link,
    room,
};
use crate::{
    Limits, RoomKind, Server,
    lobby::{self, Fingerprint, Rules},
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Config {
    pub(super) listen: Option<Endpoint>,
    pub(super) admin: Option<Endpoint>,
    pub(super) cluster: Option<ClusterConfig>,
    /// The folder in which rooms are saved. A cluster and a simulation have places of their own.
    pub(super) store: Option<PathBuf>,
    pub(super) monitor_token: Option<String>,
    kinds: Vec<Kind>,
    www: Option<PathBuf>,
    fallback: Option<String>,
    allow_origins: Vec<String>,
    trust_proxies: Vec<String>,
    limits: BTreeMap<String, u64>,
    has_admit: bool,
    has_fetch: bool,
}

#[derive(Deserialize)]
pub(super) struct Endpoint {
    pub(super) host: String,
    pub(super) port: u16,
}

#[derive(Deserialize)]
pub(super) struct ClusterConfig {
    pub(super) redis: String,
    pub(super) secret: String,
    pub(super) advertise: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Kind {
    name: String,
    fingerprint: Fingerprint,
    seats: Option<usize>,
    spectators: Option<usize>,
    create_on_join: Option<bool>,
    broadcast_window: Option<u64>,
    state: Option<StateConfig>,
}

impl Config {
    pub(super) fn parse(json: &str) -> Result<Self, Error> {
        serde_json::from_str(json).map_err(bad_option)
    }

    /// All but what takes a runtime: the listeners, the cluster and the store.
    pub(super) fn server(&self, link: &Arc<Link>) -> Result<Server, Error> {
        let mut server = Server::new().limits(self.limits()?);
        for kind in &self.kinds {
            server = server.room(&kind.name, kind.build(link.clone()));
        }
        for origin in &self.allow_origins {
            server = server.allow_origin(origin.parse().map_err(|error| in_option("allowOrigins", &error))?);
        }
        for proxy in &self.trust_proxies {
            server = server.trust_proxy(proxy.parse().map_err(|error| in_option("trustProxies", &error))?);
        }
        if let Some(www) = &self.www {
            server = server.files("/", www);
            let page = self.fallback.as_deref().map(|page| Uri::try_from(page).map_err(bad_option));
            server.pages.fallback = page.transpose()?;
        }
        if self.has_admit {
            let link = link.clone();
            server = server.admit(move |visitor| hooks::admit(link.clone(), visitor));
        }
        if self.has_fetch {
            let link = link.clone();
            server.pages.routes =
                Some(Box::new(move |parts, body, source| hooks::fetch(link.clone(), parts, body, source).boxed()));
        }
        Ok(server)
    }

    fn limits(&self) -> Result<Limits, Error> {
        let mut limits = Limits::default();
        for (name, &value) in &self.limits {
            let (count, time) = (usize::try_from(value).unwrap_or(usize::MAX), Duration::from_millis(value));
            match name.as_str() {
                _ if value == 0 => return Err(bad_option(format!("limits.{name} must be above zero"))),
                "maxConnections" => limits.max_connections = count,
                "maxPerAddress" => limits.max_per_address = count,
                "maxMemory" => limits.max_memory = count,
                "maxRooms" => limits.max_rooms = count,
                "maxRoomName" => limits.max_room_name = count,
                "maxMessage" => limits.max_message = count,
                "maxPacketRate" => limits.max_packet_rate = count,
                "maxByteRate" => limits.max_byte_rate = count,
                "maxQueued" => limits.max_queued = count,
                "maxAwaiting" => limits.max_awaiting = count,
                "handshakeTimeout" => limits.handshake_timeout = time,
                "idleTimeout" => limits.idle_timeout = time,
                "closeTimeout" => limits.close_timeout = time,
                "resumeGrace" => limits.resume_grace = time,
                "resumeSilence" => limits.resume_silence = time,
                _ => return Err(bad_option(format!("there is no limit {name:?}"))),
            }
        }
        Ok(limits)
    }
}

impl Kind {
    fn build(&self, link: Arc<Link>) -> RoomKind {
        let state = self.state.clone();
        let mut kind = RoomKind::with_runner(Box::new(move |opening, settings| {
            room::run(link.clone(), opening, settings, state.as_ref().map(Audience::new)).boxed()
        }));
        kind.lobby = Some(Rules {
            fingerprint: self.fingerprint,
            spectators: self.spectators.unwrap_or(0),
            create_on_join: self.create_on_join.unwrap_or(false),
        });
        let window = self.broadcast_window.map_or(RoomKind::DEFAULT_BROADCAST_WINDOW, Duration::from_millis);
        kind.format(lobby::format()).seats(self.seats.unwrap_or(RoomKind::DEFAULT_SEATS)).broadcast_window(window)
    }
}

pub(super) fn in_option(name: &str, error: &Error) -> Error {
    bad_option(format!("{name}: {}", error.message()))
}

fn bad_option(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::BadOption, cause)
}
