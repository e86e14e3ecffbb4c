//! WebSockets, and the connections beneath them.

pub(crate) mod linger;
pub(crate) mod link;
pub(crate) mod websocket;
