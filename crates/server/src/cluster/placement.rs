//! Finds the node that a joining player belongs on.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use tickwire_proto::{Error, ErrorCode};
use tokio::time::Instant;
use tracing::debug;

use super::{
    Cluster, Intent, Ticket, dial, out_of_reach,
    store::{Claim, Found, Search},
};
use crate::{
    rooms::{Address, Booking, Directory},
    transport::websocket::Wire,
};

/// How many rooms matchmaking tries. One is enough unless others take its last seat first, or its node fails.
const MATCH_ATTEMPTS: usize = 32;

/// An admitted player who wants a seat.
#[derive(Clone, Copy)]
pub(crate) struct Joiner<'a> {
    pub(crate) peer: SocketAddr,
    pub(crate) kind: &'a str,
    /// `None` for any public room with a free seat.
    pub(crate) name: Option<&'a str>,
    pub(crate) identity: Option<&'a str>,
    pub(crate) resumes: bool,
}

pub(crate) enum Placed {
    Here(Booking),
    /// The owner has seated the player, and waits for their frames.
    Elsewhere(Wire),
}

impl Cluster {
    /// Gets the player a seat on the room's owner, which this node becomes if there is none. Matchmaking starts no
    /// new attempt after `patience`.
    pub(crate) async fn place(
        &self,
        directory: &Arc<Directory>,
        joiner: Joiner<'_>,
        patience: Duration,
    ) -> Result<Placed, Error> {
        directory.check(joiner.kind, joiner.name)?;
        let (started, mut avoided, mut attempts) = (Instant::now(), Vec::new(), 0);
        loop {
            let address = match joiner.name {
                Some(name) => Address::new(joiner.kind, name.to_owned()),
                None => Address::new_match(joiner.kind)?,
            };
            let any_room = joiner.name.is_none();
            let search = Search { address: &address, any_room, is_arriving: true, avoided: &avoided };
            let claim = self.find(directory, search).await?;
            let refusal = match self.seat(directory, &joiner, &claim).await {
                Ok(placed) => return Ok(placed),
                Err(refusal) => refusal,
            };
            attempts += 1;
            let is_hopeless = joiner.name.is_some() || avoided.contains(&claim.node);
            if is_hopeless || attempts == MATCH_ATTEMPTS || started.elapsed() >= patience {
                return Err(refusal);
            }
            debug!(cause = ?refusal.to_string(), "trying another room");
            if refusal.code() != ErrorCode::RoomFull {
                avoided.push(claim.node);
            }
        }
    }

    /// Seats a player whom another node sent, if the directory still says that the room is this node's.
    pub(crate) async fn book_forwarded(
        &self,
        directory: &Arc<Directory>,
        kind: &str,
        name: &str,
    ) -> Result<Booking, Error> {
        directory.kind(kind)?;
        if self.find(directory, Search::named(&Address::new(kind, name.to_owned()))).await?.node != self.store.node {
            return Err(Error::new(
                ErrorCode::UpstreamFailed,
                "the room's node has restarted, or shares its --advertise address",
            ));
        }
        directory.book_claimed(kind, name)
    }

    async fn find(&self, directory: &Directory, search: Search<'_>) -> Result<Claim, Error> {
        let (seats, space) = (directory.public_seats(search.address), directory.check_space());
        match (self.store.find(search, seats, space.is_ok()).await.map_err(out_of_reach)?, space) {
            (Found::Room(claim), _) => Ok(claim),
            (Found::Unclaimed, Err(full)) => Err(full),
            _ => Err(Error::new(
                ErrorCode::UpstreamFailed,
                "Redis has just come back, and no new room is made for a few seconds",
            )),
        }
    }

    async fn seat(&self, directory: &Arc<Directory>, joiner: &Joiner<'_>, claim: &Claim) -> Result<Placed, Error> {
        let &Joiner { peer, kind, identity, resumes, .. } = joiner;
        if claim.node == self.store.node {
            return directory.book_claimed(kind, &claim.name).map(Placed::Here);
        }
        let intent =
            Intent::Join { kind: kind.into(), name: claim.name.clone(), identity: identity.map(Into::into), resumes };
        let request = Ticket { peer, intent }.request(&self.seal, &claim.address)?;
        Ok(Placed::Elsewhere(dial(&claim.address, request).await?))
    }
}
