//! The client: a [`Connection`](connection::Connection) and a [`Router`](crate::router::Router), and the [`Driver`]
//! that runs them between a [`Platform`] and a [`Game`].

mod connection;
mod driver;
mod event;
mod heartbeat;
mod outbox;
mod requests;
mod stats;

pub use connection::{Signal, SocketStatus, origin_of};
pub use driver::{Budget, Direction, Driver, Game, Listener, Platform, Polled, SocketEvent, Wakeup};
pub use event::{Close, Event, Pong, Reconnecting, State};
pub use heartbeat::HeartbeatConfig;
pub use outbox::Marks;
pub use requests::Expectation;
pub use stats::{QueueDepth, Stats, Traffic};

/// Stands for a promise or a future of the game, which chooses it.
pub type Ticket = u32;

/// Numbers the attempts to connect, so that a slow hook's answer cannot reach a later one.
pub type Attempt = u32;
