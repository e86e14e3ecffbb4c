//! A join as a ticket carries it, from the node that admitted the player to their room's owner.

use data_encoding::BASE64;
use tickwire_proto::{Error, ErrorCode};

use super::ticket::Intent;
use crate::{
    lobby,
    rooms::{Joiner, Query},
};

impl Intent {
    pub(super) fn join(Joiner { query, identity, resumes, .. }: &Joiner, name: &str) -> Self {
        let request = query.request.as_ref().map(|request| BASE64.encode(&request.bytes));
        Self::Join {
            kind: query.kind.clone(),
            name: name.into(),
            identity: identity.clone(),
            resumes: *resumes,
            request,
        }
    }
}

/// What a join asks for.
pub(crate) fn read_query(kind: String, name: &str, request: Option<&str>) -> Result<Query, Error> {
    let Some(request) = request else { return Ok(Query::plain(kind, Some(name.into()))) };
    let bytes = BASE64.decode(request.as_bytes()).map_err(|error| Error::new(ErrorCode::BadMessage, error))?;
    Ok(Query::lobby(kind, lobby::Request::parse(&bytes)?.0))
}
