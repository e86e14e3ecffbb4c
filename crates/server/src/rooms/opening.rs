//! All that a room starts with.

use std::sync::Arc;

use super::{directory::Tenancy, event_queue::EventQueue};
use crate::lobby::Request;

pub(crate) struct Opening<'a> {
    pub(crate) tenancy: &'a Tenancy,
    /// The request to the lobby that made the room.
    #[cfg_attr(not(feature = "host"), allow(dead_code))]
    pub(crate) request: Option<Arc<Request>>,
    pub(crate) queue: EventQueue,
    /// In place of a request.
    #[cfg(feature = "host")]
    pub(crate) restored: Option<Box<super::restore::Restored>>,
}
