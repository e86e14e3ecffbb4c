//! What the gate does for a player who resumes in a room that may have been saved, or have moved, meanwhile.

use std::sync::Arc;

use tickwire_proto::{Error, ErrorCode};

use super::{Destination, Gate, Visitor};
use crate::{
    cluster::{Cluster, Intent, Owner, Ticket},
    rooms::{Address, no_such_room},
    session::Token,
};

impl Gate {
    /// `None` if the session can only be on the node that began it.
    pub(super) async fn find_saved_session(
        &self,
        visitor: &Visitor,
        token: &[u8],
        ack: u32,
    ) -> Result<Option<Destination>, Error> {
        let room = Token::read(token, self.directory.saves_rooms()).and_then(|token| token.room);
        let Some(address) = visitor.kind.as_deref().zip(room).map(|(kind, name)| Address::new(kind, name)) else {
            return Ok(None);
        };
        let here = || Destination::OldSession { token: token.to_vec(), ack };
        if self.holds_session(token, &address) {
            return Ok(Some(here()));
        }
        let finding = self.with_space_for_a_room(|| async {
            if let Some(cluster) = &self.cluster
                && let Owner::Elsewhere(node) = cluster.owner_of(&self.directory, &address).await?
            {
                let room = Some((address.kind.clone(), address.name.clone()));
                let ticket =
                    Ticket { peer: visitor.source, intent: Intent::Resume { token: token.to_vec(), ack, room } };
                let owner = cluster.send(&node, &ticket).await?;
                return Ok(Destination::Node(cluster.route(owner, self.sessions.spare_slot(visitor.address()))));
            }
            self.directory.restore(&address).await?;
            if self.directory.is_running(&address) { Ok(here()) } else { Err(no_such_room()) }
        });
        // Anyone can write a code into a token.
        match self.guesses.judge(visitor.address().into(), finding).await {
            Ok(destination) => Ok(Some(destination)),
            Err(_) if self.cluster.as_ref().is_some_and(|cluster| !cluster.reaches_redis()) => Ok(None),
            Err(error) => match error.code() {
                // The rejoin that follows is told why.
                ErrorCode::NoSuchRoom | ErrorCode::BadRoom | ErrorCode::RestoreFailed => Ok(None),
                _ => Err(Error::new(ErrorCode::UpstreamFailed, error.message())),
            },
        }
    }

    /// Readies the room of a player whom another node has sent here to resume.
    pub(crate) async fn restore_forwarded(
        &self,
        cluster: &Cluster,
        token: &[u8],
        address: &Arc<Address>,
    ) -> Result<(), Error> {
        if self.holds_session(token, address) {
            return Ok(());
        }
        match cluster.owner_of(&self.directory, address).await? {
            Owner::Here => self.directory.restore(address).await,
            Owner::Elsewhere(_) => Err(Error::new(ErrorCode::UpstreamFailed, "the room's node has restarted")),
        }
    }

    fn holds_session(&self, token: &[u8], address: &Address) -> bool {
        self.sessions.has_session(token) && !self.directory.is_restoring(address)
    }
}
