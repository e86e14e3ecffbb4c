//! What the gate does differently on a node of a cluster.

use tickwire_proto::Error;

use super::gate::{Destination, Gate};
use crate::{
    cluster::{Cluster, Placed},
    rooms::Joiner,
    session::{Session, Slot},
};

impl Gate {
    /// Seats an admitted player here, or on the room's node.
    pub(super) async fn place(&self, cluster: &Cluster, mut slot: Slot, joiner: Joiner) -> Result<Destination, Error> {
        let patience = self.sessions.limits.handshake_timeout;
        match self.with_space_for_a_room(|| cluster.place(&self.directory, &joiner, patience)).await? {
            Placed::Here(booking) => {
                self.seat(slot, booking, joiner.identity, joiner.resumes).map(Destination::NewSession)
            }
            Placed::Elsewhere(owner) => {
                self.sessions.confirm(&mut slot)?;
                Ok(Destination::Node(cluster.route(owner, Some(slot))))
            }
        }
    }

    /// Seats a player whom another node has asked the hook about, in the room that it found for them.
    pub(crate) async fn admit_forwarded(
        &self,
        cluster: &Cluster,
        joiner: Joiner,
        name: &str,
    ) -> Result<Session, Error> {
        let slot = self.sessions.reserve(joiner.peer.ip())?;
        let booking = cluster.book_forwarded(&self.directory, &joiner.query, name).await?;
        self.seat(slot, booking, joiner.identity, joiner.resumes)
    }
}
