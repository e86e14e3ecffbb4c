//! The builder, and the HTTP routes that it leads to.

use std::{collections::HashMap, io, path::PathBuf, sync::Arc};

use axum::{
    Router,
    extract::{Path, State, WebSocketUpgrade, rejection::PathRejection},
    response::Response,
    routing::get,
    serve::ListenerExt,
};
use tickwire_proto::{Error, ErrorCode};
use tokio::net::TcpListener;
use tower_http::services::ServeDir;
use tracing::debug;

use crate::{RoomKind, directory::Directory, limits::MESSAGE_BYTES, link};

/// The library's default of 128 KiB is allocated for every connection, however quiet.
const READ_BUFFER_BYTES: usize = 4 << 10;

/// A server's rooms and static files.
#[derive(Debug, Default)]
#[must_use]
pub struct Server {
    kinds: HashMap<String, Arc<RoomKind>>,
    folders: HashMap<String, PathBuf>,
}

impl Server {
    /// A server with no rooms and no files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Offers rooms of this kind at `/rooms/{name}/ANY_ROOM_NAME`.
    ///
    /// # Panics
    ///
    /// If `name` is empty, holds a `/`, or is already registered.
    #[track_caller]
    pub fn room(mut self, name: &str, kind: RoomKind) -> Self {
        let is_segment = !name.is_empty() && !name.contains('/');
        assert!(is_segment, "room kind {name:?} is not one path segment");
        let earlier = self.kinds.insert(name.to_owned(), Arc::new(kind));
        assert!(earlier.is_none(), "room kind {name:?} is registered twice");
        self
    }

    /// Serves the files in `folder` under a URL prefix such as `/` or `/assets`.
    ///
    /// # Panics
    ///
    /// If `prefix` does not start with `/`, is `/rooms`, or is already registered.
    #[track_caller]
    pub fn files(mut self, prefix: &str, folder: impl Into<PathBuf>) -> Self {
        assert!(prefix.starts_with('/'), "{prefix:?} must start with a /");
        let trimmed = prefix.trim_end_matches('/');
        assert!(trimmed != "/rooms", "/rooms is where the rooms are");
        let earlier = self.folders.insert(trimmed.to_owned(), folder.into());
        assert!(earlier.is_none(), "{prefix:?} is registered twice");
        self
    }

    /// Accepts connections for as long as the future is polled.
    pub async fn serve(self, listener: TcpListener) -> io::Result<()> {
        let listener = listener.tap_io(|stream| {
            if let Err(error) = stream.set_nodelay(true) {
                debug!(%error, "could not turn off Nagle's algorithm");
            }
        });
        axum::serve(listener, self.into_router()).await
    }

    fn into_router(self) -> Router {
        let mut router = Router::new().route("/rooms/{*path}", get(upgrade));
        for (prefix, folder) in self.folders {
            router = match prefix.as_str() {
                "" => router.fallback_service(ServeDir::new(folder)),
                _ => router.nest_service(&prefix, ServeDir::new(folder)),
            };
        }
        router.with_state(Directory::new(self.kinds))
    }
}

async fn upgrade(
    State(directory): State<Arc<Directory>>,
    path: Result<Path<String>, PathRejection>,
    request: WebSocketUpgrade,
) -> Response {
    request
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_message_size(MESSAGE_BYTES)
        .max_frame_size(MESSAGE_BYTES)
        .on_upgrade(move |socket| {
            let admission = path
                .map_err(|_| Error::new(ErrorCode::BadRoom, "the room's address is not UTF-8"))
                .and_then(|Path(path)| directory.admit(path));
            link::run(socket, admission)
        })
}
