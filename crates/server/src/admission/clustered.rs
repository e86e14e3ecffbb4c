//! What the gate does differently on a node of a cluster.

use std::net::SocketAddr;

use tickwire_proto::Error;

use super::gate::{Destination, Gate};
use crate::{
    cluster::{Cluster, Joiner, Placed},
    session::{Session, Slot},
};

impl Gate {
    /// Seats an admitted player here, or on the room's node.
    pub(super) async fn place(
        &self,
        cluster: &Cluster,
        mut slot: Slot,
        joiner: Joiner<'_>,
    ) -> Result<Destination, Error> {
        let patience = self.sessions.limits.handshake_timeout;
        match self.with_space_for_a_room(|| cluster.place(&self.directory, joiner, patience)).await? {
            Placed::Here(booking) => {
                self.seat(slot, booking, joiner.identity.map(Into::into), joiner.resumes).map(Destination::NewSession)
            }
            Placed::Elsewhere(owner) => {
                self.sessions.confirm(&mut slot)?;
                Ok(Destination::Node(cluster.route(owner, Some(slot))))
            }
        }
    }

    /// Seats a player whom another node has asked the hook about.
    pub(crate) async fn admit_forwarded(
        &self,
        cluster: &Cluster,
        source: SocketAddr,
        (kind, name): (&str, &str),
        identity: Option<String>,
        resumes: bool,
    ) -> Result<Session, Error> {
        let slot = self.sessions.reserve(source.ip())?;
        self.seat(slot, cluster.book_forwarded(&self.directory, kind, name).await?, identity, resumes)
    }
}
