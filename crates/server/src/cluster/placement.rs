//! Finds the node that a joining player belongs on.

use std::{sync::Arc, time::Duration};

use tickwire_proto::{Error, ErrorCode};
use tokio::time::Instant;
use tracing::debug;

use super::{
    Cluster, Intent, Ticket, labels, out_of_reach,
    store::{Claim, Found, Search},
};
use crate::{
    rooms::{Address, Booking, Directory, Joiner, Offer, Query, Role, Target, no_such_room},
    transport::websocket::Wire,
};

/// How many rooms matchmaking tries. One is enough unless others take its last seat first, or its node fails.
const MATCH_ATTEMPTS: usize = 32;

pub(crate) enum Placed {
    Here(Booking),
    /// The owner has seated the player, and waits for their frames.
    Elsewhere(Wire),
}

#[cfg(feature = "host")]
pub(crate) enum Owner {
    Here,
    /// The node at this address.
    Elsewhere(String),
}

/// How far a search for a room has come.
enum Stage<'a> {
    /// The player's own node looks, and passes over these rooms and nodes.
    Choosing(&'a [String]),
    /// The node that they were sent to makes sure of the room.
    Confirming,
}

impl Cluster {
    /// Gets the player a seat on the room's owner, which this node becomes if there is none. Matchmaking starts no
    /// new attempt after `patience`.
    pub(crate) async fn place(
        &self,
        directory: &Arc<Directory>,
        joiner: &Joiner,
        patience: Duration,
    ) -> Result<Placed, Error> {
        let query = &joiner.query;
        directory.check(query)?;
        let (started, mut avoided) = (Instant::now(), Vec::new());
        loop {
            let claim =
                self.find(directory, query, &*directory.address(query).await?, Stage::Choosing(&avoided)).await?;
            let refusal = match self.seat(directory, joiner, &claim).await {
                Ok(placed) => return Ok(placed),
                Err(refusal) => refusal,
            };
            let is_hopeless = query.name().is_some() || avoided.contains(&claim.node);
            if is_hopeless || avoided.len() + 1 == MATCH_ATTEMPTS || started.elapsed() >= patience {
                return Err(refusal);
            }
            debug!(cause = ?refusal.to_string(), "trying another room");
            let is_rooms_fault =
                matches!(refusal.code(), ErrorCode::RoomFull | ErrorCode::RoomLocked | ErrorCode::NoSuchRoom);
            avoided.push(if is_rooms_fault { claim.name } else { claim.node });
        }
    }

    /// Starts a new room on this node.
    #[cfg(feature = "host")]
    pub(crate) async fn reserve(&self, directory: &Arc<Directory>, query: &Query) -> Result<Booking, Error> {
        directory.check(query)?;
        loop {
            let claim = self.find(directory, query, &*directory.address(query).await?, Stage::Choosing(&[])).await?;
            if claim.node == self.store.node {
                return directory.book_claimed(query, &claim.name).await;
            }
        }
    }

    /// Who has a room that is running or saved. This node takes a saved one that nobody has.
    #[cfg(feature = "host")]
    pub(crate) async fn owner_of(&self, directory: &Directory, address: &Address) -> Result<Owner, Error> {
        let (kind, target) = (address.kind.clone(), Target::Running(address.name.clone()));
        let query = Query { kind, target, role: Role::Returning, request: None };
        let claim = self.find(directory, &query, address, Stage::Confirming).await?;
        Ok(if claim.node == self.store.node { Owner::Here } else { Owner::Elsewhere(claim.address) })
    }

    /// Seats a player whom another node sent, if the directory still says that the room is this node's.
    pub(crate) async fn book_forwarded(
        &self,
        directory: &Arc<Directory>,
        query: &Query,
        name: &str,
    ) -> Result<Booking, Error> {
        directory.kind(&query.kind)?.check(query)?;
        let address = Address::new(&query.kind, name.to_owned());
        if self.find(directory, query, &address, Stage::Confirming).await?.node != self.store.node {
            return Err(Error::new(
                ErrorCode::UpstreamFailed,
                "the room's node has restarted, or shares its --advertise address",
            ));
        }
        directory.book_claimed(query, name).await
    }

    async fn find(
        &self,
        directory: &Directory,
        query: &Query,
        address: &Address,
        stage: Stage<'_>,
    ) -> Result<Claim, Error> {
        let kind = directory.kind(&query.kind)?;
        let Offer { is_public, meta, .. } = kind.first_offer(address, Some(query));
        let is_missing = query.needs_running_room() && !directory.is_saved(address).await?;
        let may_start = if is_missing { Err(no_such_room()) } else { directory.check_space() };
        let (is_choosing, avoided) = match stage {
            Stage::Choosing(avoided) => (true, avoided),
            Stage::Confirming => (false, &[][..]),
        };
        let search = Search {
            address,
            any_room: is_choosing && query.target == Target::Any,
            may_claim: may_start.is_ok(),
            seats: if is_public { kind.seats } else { 0 },
            labels: &labels::write(kind.lobby.map(|rules| rules.fingerprint), &meta),
            is_arriving: is_choosing && query.role == Role::Player,
            avoided,
        };
        match (self.store.find(search).await.map_err(out_of_reach)?, may_start) {
            (Found::Room(claim), _) => Ok(claim),
            (Found::Unclaimed, Err(refusal)) => Err(refusal),
            _ => Err(Error::new(
                ErrorCode::UpstreamFailed,
                "Redis has just come back, and no new room is made for a few seconds",
            )),
        }
    }

    async fn seat(&self, directory: &Arc<Directory>, joiner: &Joiner, claim: &Claim) -> Result<Placed, Error> {
        if claim.node == self.store.node {
            return directory.book_claimed(&joiner.query, &claim.name).await.map(Placed::Here);
        }
        let ticket = Ticket { peer: joiner.peer, intent: Intent::join(joiner, &claim.name) };
        Ok(Placed::Elsewhere(self.send(&claim.address, &ticket).await?))
    }
}
