//! The backend of a session with a seat: the player's messages become a room's events.

use std::{convert::Infallible, mem};

use tickwire_proto::internal::{Deframer, Message};
use tokio::sync::mpsc;

use super::{PlayerId, directory::Booking, event::Event, player::Player};
use crate::session::{self, Channel, Ending, Receipt};

/// How many packets of one message a room handles before it turns to other players, and its answers leave.
const RUN_PACKETS: usize = 128;

/// What a packet counts as on top of its size: the sender's id, which a room tends to add when it passes one on.
const ID_BYTES: usize = 4;

/// The memory that finding a packet in a message takes.
const PACKET_MEMORY: usize = 64;

/// Keeps the player in the room until either side ends it.
pub(crate) async fn play(channel: Channel, booking: Booking, identity: Option<String>) {
    let Booking { player: id, seat, kind, events, .. } = booking;
    let outbox = channel.outbox.clone();
    // Sending fails only if the room has failed, and then dropping its `Player` closes the outbox.
    let player = Box::new(Player::new(seat, outbox.clone()));
    let _ = events.send(Event::Join { id, player, identity }).await;
    let mut seated = Seated { id, channel, deframer: Deframer::new(kind.format.clone()), events };
    tokio::select! {
        Err(ending) = seated.forward() => drop(seated.events.send(Event::Leave(id, ending)).await),
        () = outbox.closed() => {}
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
        let (Message::Binary(bytes) | Message::Text(bytes)) = &message;
        let mut size = bytes.len();
        let deframed = self.deframer.push(message);
        // An unfinished packet lies in a buffer that doubles as it grows, and which its end takes along.
        let (count, unfinished) = (deframed.batch.len(), &mut self.channel.charge);
        let kept = if count == 0 { unfinished.bytes() } else { 0 };
        receipt.add(unfinished.bytes() - kept + count * PACKET_MEMORY);
        unfinished.set(if self.deframer.is_mid_packet() { kept + 2 * size } else { 0 });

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
        deframed.skipped.or(deframed.fault).map_or(Ok(()), |fault| Err(fault.into()))
    }

    async fn tell(&mut self, event: Event) {
        // It fails only if the room has ended, and so has closed the outbox.
        let _ = self.events.send(event).await;
    }
}
