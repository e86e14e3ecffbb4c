//! Reads what a new socket asks for, and hands it over or turns it away.

use std::future::poll_fn;

use tickwire_proto::{
    Error, ErrorCode,
    internal::server::{Hello, Input},
};
use tokio::time::timeout;

use super::{Destination, Gate, Visitor};
use crate::{
    lobby::Refusal,
    session,
    transport::{self, Transport},
};

/// `None` if the client left before its hello.
type Outcome = Result<Option<Destination>, Error>;

impl Gate {
    pub(crate) async fn find_destination(
        &self,
        socket: &mut dyn Transport,
        visitor: Result<Visitor, Error>,
        resumes: bool,
    ) -> Outcome {
        self.unless_shutting_down(async {
            let visitor = visitor?;
            match if resumes { self.await_hello(socket).await? } else { Some(Hello::Begin) } {
                Some(Hello::Begin) => self.admit(visitor, resumes).await.map(Some),
                Some(Hello::Join(payload)) => self.admit_to_lobby(visitor, &payload).await.map(Some),
                Some(Hello::Resume { token, ack }) => self.readmit(&visitor, token, ack).await.map(Some),
                None => Ok(None),
            }
        })
        .await
    }

    /// Each session gets a task of its own size, so that a player does not keep the memory that arriving took. Only a
    /// WebSocket can go on to another node, which is for its caller to do.
    pub(crate) async fn hand_over(&self, mut socket: Box<dyn Transport>, outcome: Outcome) {
        let patience = self.sessions.limits.handshake_timeout;
        match outcome {
            Ok(Some(Destination::NewSession(session))) => session::serve(session, socket),
            Ok(Some(Destination::OldSession { token, ack })) => self.sessions.resume(token, ack, socket),
            Ok(Some(Destination::Answer(packet))) => transport::answer(&mut *socket, &packet, patience).await,
            Ok(_) => socket.abandon(),
            Err(refusal) => {
                let (packet, ending) = (Refusal::packet_for(&refusal), refusal.into());
                self.sessions.metrics.record(&ending);
                match packet {
                    Some(packet) => transport::answer(&mut *socket, &packet, patience).await,
                    None => transport::refuse(&mut *socket, &ending).await,
                }
            }
        }
    }

    async fn await_hello(&self, socket: &mut dyn Transport) -> Result<Option<Hello>, Error> {
        let reading = async {
            loop {
                match poll_fn(|cx| socket.poll_receive(cx)).await {
                    Input::Alive => {}
                    Input::Message(message) => return Hello::parse(message).map(Some),
                    Input::Fault(error) => return Err(error),
                    _ => return Ok(None),
                }
            }
        };
        let patience = self.sessions.limits.handshake_timeout;
        let late = |_| Error::new(ErrorCode::IdleTimeout, format!("no hello arrived within {patience:?}"));
        timeout(patience, reading).await.map_err(late)?
    }
}
