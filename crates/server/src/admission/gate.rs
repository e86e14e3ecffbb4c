//! Takes a visitor through every check, to a session.

use std::sync::Arc;

use tickwire_proto::{Error, ErrorCode};
use tokio::{
    net::TcpStream,
    time::{Instant, timeout, timeout_at},
};
use tokio_util::sync::CancellationToken;
use tracing::{debug, info, warn};

use super::{Hook, Origins, Proxies, Visitor};
#[cfg(feature = "redis")]
use crate::cluster::{Cluster, Route};
use crate::{
    gateway::{self, Gateway},
    lobby::{Guesses, Request},
    rooms::{self, Booking, Directory, Joiner, Query, Summary},
    session::{Rates, Session, Sessions, Slot, Terms, Token, hash_token, shutting_down},
};

/// The rules for getting in, and the places that a player can get to. Nothing inside knows of it.
pub(crate) struct Gate {
    pub(crate) origins: Origins,
    pub(crate) proxies: Proxies,
    pub(crate) hook: Option<Hook>,
    pub(crate) sessions: Arc<Sessions>,
    pub(crate) directory: Arc<Directory>,
    pub(crate) guesses: Guesses,
    pub(crate) gateway: Option<Gateway>,
    #[cfg(feature = "redis")]
    pub(crate) cluster: Option<Arc<Cluster>>,
    pub(crate) shutdown: CancellationToken,
}

/// Where a socket that was let in goes.
pub(crate) enum Destination {
    NewSession(Session),
    OldSession {
        token: Vec<u8>,
        ack: u32,
    },
    #[cfg(feature = "redis")]
    Node(Route),
    /// Nowhere: the lobby answers with this packet.
    Answer(Vec<u8>),
}

impl Gate {
    /// Takes all that a new player needs: a slot, admission, and a seat or a connection to the game server. No socket
    /// is involved, and the destination keeps all three.
    pub(crate) async fn admit(&self, visitor: Visitor, resumes: bool) -> Result<Destination, Error> {
        // The slot comes first, so that it also bounds the calls to the hook.
        let mut slot = self.sessions.reserve(visitor.address())?;
        let (peer, kind, name) = (visitor.source, visitor.kind.clone(), visitor.room.clone());
        let identity = self.identify(visitor).await?;
        let Some(kind) = kind else {
            let upstream = self.gateway.as_ref().ok_or_else(no_kind)?;
            self.sessions.confirm(&mut slot)?;
            let upstream = upstream.connect(peer, self.sessions.limits.handshake_timeout).await?;
            return self.open_gateway(slot, upstream, resumes).map(Destination::NewSession);
        };
        self.enter(slot, Joiner { peer, query: Query::plain(kind, name), identity, resumes }).await
    }

    /// Finds an admitted player their seat.
    pub(super) async fn enter(&self, slot: Slot, joiner: Joiner) -> Result<Destination, Error> {
        #[cfg(feature = "redis")]
        if let Some(cluster) = &self.cluster {
            // Boxed, so that a lone server's joins are no larger for it.
            return Box::pin(self.place(cluster, slot, joiner)).await;
        }
        let booking = self.with_space_for_a_room(|| self.directory.book(&joiner.query)).await?;
        self.seat(slot, booking, joiner.identity, joiner.resumes).map(Destination::NewSession)
    }

    /// Finds the node of a returning player, whose token stands in for the hook, the slot and the seat.
    #[cfg_attr(not(feature = "redis"), expect(unused_variables))]
    pub(crate) async fn readmit(&self, visitor: &Visitor, token: Vec<u8>, ack: u32) -> Result<Destination, Error> {
        #[cfg(feature = "host")]
        if let Some(destination) = Box::pin(self.find_saved_session(visitor, &token, ack)).await? {
            return Ok(destination);
        }
        #[cfg(feature = "redis")]
        if let Some(cluster) = &self.cluster
            && let Some(home) = Token::read(&token, self.directory.saves_rooms()).and_then(|it| cluster.home_of(&it))
        {
            let owner = cluster.send_home(&home, visitor.source, token, ack).await?;
            return Ok(Destination::Node(cluster.route(owner, self.sessions.spare_slot(visitor.address()))));
        }
        Ok(Destination::OldSession { token, ack })
    }

    /// The rooms of the kind that the visitor asks for, or of all, sorted by kind and name.
    pub(crate) async fn list(&self, visitor: Visitor) -> Result<Vec<Summary>, Error> {
        let kind = visitor.kind.clone();
        self.identify(visitor).await?;
        let kinds = match kind.as_deref() {
            Some(kind) => self.directory.kind(kind).map(|_| vec![kind])?,
            None => self.directory.kind_names(),
        };
        self.public_rooms(&kinds, None).await
    }

    pub(super) async fn public_rooms(&self, kinds: &[&str], request: Option<&Request>) -> Result<Vec<Summary>, Error> {
        #[cfg(feature = "redis")]
        if let Some(cluster) = &self.cluster {
            return cluster.list(kinds, request).await;
        }
        Ok(self.directory.list(kinds, request.map(|request| &request.meta)))
    }

    /// Has every session end, and takes no new one.
    pub(crate) fn begin_shutdown(&self) {
        self.shutdown.cancel();
        self.sessions.shut_down();
    }

    /// The same, and waits a while for the sessions and the rooms to finish.
    pub(crate) async fn shut_down(&self) {
        let Sessions { tasks, limits, .. } = &*self.sessions;
        info!(connections = self.sessions.connections(), "shutting down");
        self.begin_shutdown();
        tasks.close();
        if timeout(limits.close_timeout, tasks.wait()).await.is_err() {
            warn!("some connections or rooms did not finish in time");
        }
    }

    pub(crate) async fn unless_shutting_down<T>(
        &self,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        self.shutdown.run_until_cancelled(work).await.ok_or_else(shutting_down)?
    }

    /// Asks the admission hook, if there is one, who the visitor is.
    pub(super) async fn identify(&self, visitor: Visitor) -> Result<Option<String>, Error> {
        match &self.hook {
            Some(hook) => hook.ask(visitor, self.sessions.limits.handshake_timeout).await.map(Some),
            None => Ok(None),
        }
    }

    /// Tries to book, and while there are too many rooms has one give way whose players are all absent.
    pub(super) async fn with_space_for_a_room<T, F>(&self, book: impl Fn() -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<T, Error>>,
    {
        let deadline = Instant::now() + self.sessions.limits.handshake_timeout;
        loop {
            let refusal = match book().await {
                Err(refusal) if refusal.code() == ErrorCode::ServerFull => refusal,
                outcome => return outcome,
            };
            let party = self.directory.check_space().err().and_then(|_| self.sessions.evict_absent_party());
            let Some(party) = party else { return Err(refusal) };
            timeout_at(deadline, party.gone.cancelled()).await.map_err(|_| refusal)?;
        }
    }

    pub(super) fn seat(
        &self,
        mut slot: Slot,
        booking: Booking,
        identity: Option<String>,
        resumes: bool,
    ) -> Result<Session, Error> {
        self.sessions.confirm(&mut slot)?;
        debug!(player = booking.player.get(), "seated");
        let (rates, format) = (booking.kind.rates(&self.sessions.limits), booking.kind.format.for_session());
        let may_be_saved = self.directory.saves_rooms();
        let token = resumes.then(|| self.new_token(may_be_saved.then(|| booking.address.name.clone()))).transpose()?;
        let (room, token_hash) = (Some((&format, booking.party.clone())), token.as_deref().map(hash_token));
        let (mut session, channel) =
            Session::open(&self.sessions, slot, Terms { room, rates, token_hash, may_be_saved });
        session.token = token;
        self.sessions.tasks.spawn(rooms::play(channel, format, booking, identity));
        Ok(session)
    }

    fn open_gateway(&self, slot: Slot, upstream: TcpStream, resumes: bool) -> Result<Session, Error> {
        let limits = &self.sessions.limits;
        let rates = Rates { packets: limits.max_packet_rate, bytes: usize::MAX };
        let token = resumes.then(|| self.new_token(None)).transpose()?;
        let terms = Terms { room: None, rates, token_hash: token.as_deref().map(hash_token), may_be_saved: false };
        let (mut session, channel) = Session::open(&self.sessions, slot, terms);
        session.token = token;
        self.sessions.tasks.spawn(gateway::run(channel, upstream, limits.idle_timeout, limits.close_timeout));
        Ok(session)
    }

    fn new_token(&self, room: Option<String>) -> Result<Vec<u8>, Error> {
        #[cfg(feature = "redis")]
        if let Some(cluster) = &self.cluster {
            return Token { room, home: &cluster.return_address()? }.write();
        }
        Token { room, home: &[] }.write()
    }
}

pub(super) fn no_kind() -> Error {
    Error::new(ErrorCode::BadRoom, "rooms are at /rooms/KIND and /rooms/KIND/NAME")
}
