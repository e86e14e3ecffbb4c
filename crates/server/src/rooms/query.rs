//! Which room someone wants a seat in.

use std::{net::SocketAddr, sync::Arc};

use crate::lobby::{Action, Request};

/// An admitted player who wants a seat.
pub(crate) struct Joiner {
    #[cfg_attr(not(feature = "redis"), allow(dead_code))]
    pub(crate) peer: SocketAddr,
    pub(crate) query: Query,
    pub(crate) identity: Option<String>,
    pub(crate) resumes: bool,
}

#[derive(Clone)]
pub(crate) struct Query {
    pub(crate) kind: String,
    pub(crate) target: Target,
    pub(crate) role: Role,
    /// `None` for a kind with no protocol, whose address says it all.
    pub(crate) request: Option<Arc<Request>>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Target {
    /// A public room with a free seat, or else a new one.
    Any,
    /// A new room.
    New,
    /// The room of this name, which starts if it is not running.
    Named(String),
    /// The room of this name, if it is running.
    Running(String),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Player,
    Spectator,
    /// Someone who says that they have a seat, which is for the room to judge.
    Returning,
    /// Nobody yet. It keeps a room open for those whom the game will send there.
    #[cfg_attr(not(feature = "host"), allow(dead_code))]
    Reservation,
}

impl Query {
    /// For `/rooms/KIND/NAME`, or with no name for `/rooms/KIND`.
    pub(crate) fn plain(kind: String, name: Option<String>) -> Self {
        Self { kind, target: name.map_or(Target::Any, Target::Named), role: Role::Player, request: None }
    }

    pub(crate) fn lobby(kind: String, request: Request) -> Self {
        let target = match request.action {
            Action::Create => Target::New,
            Action::Match | Action::List => Target::Any,
            Action::Join if request.may_create => Target::Named(request.code.clone()),
            Action::Join | Action::Spectate | Action::Rejoin => Target::Running(request.code.clone()),
        };
        let role = match request.action {
            Action::Spectate => Role::Spectator,
            Action::Rejoin => Role::Returning,
            _ => Role::Player,
        };
        Self { kind, target, role, request: Some(Arc::new(request)) }
    }

    pub(crate) fn name(&self) -> Option<&str> {
        match &self.target {
            Target::Named(name) | Target::Running(name) => Some(name),
            Target::Any | Target::New => None,
        }
    }

    pub(crate) fn needs_running_room(&self) -> bool {
        matches!(self.target, Target::Running(_))
    }
}
