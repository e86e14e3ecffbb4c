//! What the gate does for a client that asks the lobby for its room.

use tickwire_proto::Error;

use super::{
    Visitor,
    gate::{Destination, Gate, no_kind},
};
use crate::{
    lobby::{Action, Listed, Request, list_packet},
    rooms::{Joiner, Query},
};

impl Gate {
    /// As [`admit`](Self::admit), for the payload of a join frame.
    pub(crate) async fn admit_to_lobby(&self, mut visitor: Visitor, payload: &[u8]) -> Result<Destination, Error> {
        let (request, ticket) = Request::parse(payload)?;
        let (peer, is_list) = (visitor.source, request.action == Action::List);
        (visitor.room, visitor.ticket) = (request.room().map(str::to_owned), ticket);
        let query = Query::lobby(visitor.kind.clone().ok_or_else(no_kind)?, request);
        let (slot, sender) = (self.sessions.reserve(visitor.address())?, visitor.address().into());
        let identity = self.identify(visitor).await?;
        if is_list {
            return self.answer_list(&query).await.map(Destination::Answer);
        }
        let is_guess = query.needs_running_room();
        let entering = self.enter(slot, Joiner { peer, query, identity, resumes: true });
        if is_guess { self.guesses.judge(sender, entering).await } else { entering.await }
    }

    /// Starts a new room with nobody in it. It stays open for as long as the booking's seat is kept.
    #[cfg(feature = "host")]
    pub(crate) async fn reserve_room(&self, kind: String, request: Request) -> Result<crate::rooms::Booking, Error> {
        let query = Query { role: crate::rooms::Role::Reservation, ..Query::lobby(kind, request) };
        self.with_space_for_a_room(|| async {
            match &self.cluster {
                Some(cluster) => cluster.reserve(&self.directory, &query).await,
                None => self.directory.book(&query).await,
            }
        })
        .await
    }

    async fn answer_list(&self, query: &Query) -> Result<Vec<u8>, Error> {
        self.directory.check(query)?;
        let rooms = self.public_rooms(&[&query.kind], query.request.as_deref()).await?;
        let listed = rooms.iter().map(|room| Listed {
            code: &room.address.name,
            players: room.players,
            seats: room.seats,
            meta: &room.meta,
        });
        list_packet(listed.collect())
    }
}
