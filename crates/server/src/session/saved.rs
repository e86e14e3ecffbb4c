//! A session on its way from one process to the next.

use tickwire_proto::internal::server::SavedStream;

use super::token::TokenHash;
use crate::quota::Subscriber;

#[cfg_attr(not(feature = "host"), allow(dead_code))]
pub(crate) struct SavedSession {
    pub(crate) token_hash: TokenHash,
    pub(crate) subscriber: Subscriber,
    pub(crate) stream: SavedStream,
}
