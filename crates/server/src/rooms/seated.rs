//! The backend of a session with a seat: the player's messages become a room's events.

use std::{convert::Infallible, mem};

use tickwire_proto::{
    Error, ErrorCode, Format, Packet,
    internal::{Deframer, Message},
};
use tokio::sync::mpsc;

use super::{PlayerId, directory::Booking, event::Event, player::Player};
use crate::session::{self, Channel, Ending, Receipt, contain_panic};

/// How many packets of one message a room handles before it turns to other players, and its answers leave.
const RUN_PACKETS: usize = 128;

/// What a packet counts as on top of its size: the sender's id, which a room tends to add when it passes one on.
const ID_BYTES: usize = 4;

/// Keeps the player in the room until either side ends it.
pub(crate) async fn play(channel: Channel, format: Format, booking: Booking, identity: Option<String>) {
    let Booking { player: id, seat, events, request, .. } = booking;
    // Sending fails only if the room has failed, and then dropping its `Player` closes the outbox.
    let player = Box::new(Player::new(Some(seat), channel.outbox.clone(), channel.subscriber()));
    let _ = events.send(Event::Join { id, player, identity, request }).await;
    forward(id, channel, format, events).await;
}

/// The same for a player whom the room knows already.
pub(super) async fn forward(id: PlayerId, channel: Channel, format: Format, events: mpsc::Sender<Event>) {
    let outbox = channel.outbox.clone();
    let mut seated = Seated { id, channel, deframer: Deframer::new(format), events };
    tokio::select! {
        biased;
        () = outbox.closed() => {}
        Err(ending) = seated.forward() => drop(seated.events.send(Event::Leave(id, ending)).await),
    }
}

struct Seated {
    id: PlayerId,
    channel: Channel,
    deframer: Deframer,
    events: mpsc::Sender<Event>,
}

impl Seated {
    async fn forward(&mut self) -> Result<Infallible, Ending> {
        loop {
            match self.channel.receive().await? {
                session::Event::Message(message, receipt) => self.pass_on(message, receipt).await?,
                session::Event::Away => self.tell(Event::Away(self.id)).await,
                session::Event::Back => self.tell(Event::Back(self.id)).await,
            }
        }
    }

    async fn pass_on(&mut self, message: Message, mut receipt: Receipt) -> Result<(), Ending> {
        let mut size = message.bytes().len();
        let deframed = contain_panic(|| self.deframer.push(message))?;
        self.channel.charge.set(self.deframer.buffered_bytes());
        receipt.grow_to(deframed.batch.memory() + deframed.batch.len() * size_of::<Packet>());

        let (mut packets, mut receipt) = (deframed.batch.into_packets().peekable(), Some(receipt));
        while receipt.is_some() {
            let run: Vec<_> = packets.by_ref().take(RUN_PACKETS).collect();
            // Before the room sees them, since a room would pass a flood on to the others' queues.
            self.channel.pace(run.len().max(1), mem::take(&mut size) + run.len() * ID_BYTES).await?;
            let receipt = receipt.take_if(|_| packets.peek().is_none());
            if !run.is_empty() {
                self.tell(Event::Packets(self.id, run, receipt)).await;
            }
        }
        deframed.skipped.or(deframed.fault).map_or(Ok(()), |fault| Err(blame_sender(fault).into()))
    }

    async fn tell(&mut self, event: Event) {
        // It fails only if the room has ended, and so has closed the outbox.
        let _ = self.events.send(event).await;
    }
}

/// What a codec refuses is the player's fault. As a fault of the server's, it would have their client try again.
fn blame_sender(fault: Error) -> Error {
    match std::error::Error::source(&fault) {
        Some(cause) if fault.code() == ErrorCode::CodecFailed => Error::new(ErrorCode::BadMessage, cause),
        _ => fault,
    }
}
