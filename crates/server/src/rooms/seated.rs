//! The backend of a session with a seat: the player's messages become a room's events.

use std::mem;

use tickwire_proto::internal::{Deframer, Message};
use tokio::sync::mpsc;

use super::{PlayerId, directory::Booking, host::Event, player::Player};
use crate::session::{self, Channel, Ending};

/// How many packets of one message a room handles before it turns to other players, and its answers leave.
const RUN_PACKETS: usize = 128;

/// What a packet counts as on top of its size: the sender's id, which a room tends to add when it passes one on.
const ID_BYTES: usize = 4;

/// The memory that finding a packet in a message takes.
const PACKET_MEMORY: usize = 64;

/// Keeps the player in the room until either side ends it.
pub(crate) async fn play(mut channel: Channel, booking: Booking, identity: Option<String>) {
    let Booking { player: id, seat, kind, events } = booking;
    let outbox = channel.outbox.clone();
    // Sending fails only if the room has failed, and then dropping its `Player` closes the outbox.
    let player = Box::new(Player::new(seat, outbox.clone()));
    let _ = events.send(Event::Join { id, player, identity }).await;
    tokio::select! {
        Err(ending) = forward(&mut channel, Deframer::new(kind.format.clone()), id, &events) => {
            let _ = events.send(Event::Leave(id, ending)).await;
        }
        () = outbox.closed() => {}
    }
}

/// Returns `Ok` if the room has failed.
async fn forward(
    channel: &mut Channel,
    mut deframer: Deframer,
    id: PlayerId,
    events: &mpsc::Sender<Event>,
) -> Result<(), Ending> {
    loop {
        let (message, mut receipt) = match channel.receive().await? {
            session::Event::Message(message, receipt) => (message, receipt),
            presence => {
                let event = if let session::Event::Away = presence { Event::Away(id) } else { Event::Back(id) };
                let _ = events.send(event).await;
                continue;
            }
        };
        let (Message::Binary(bytes) | Message::Text(bytes)) = &message;
        let mut size = bytes.len();
        let deframed = deframer.push(message);
        // An unfinished packet lies in a buffer that doubles as it grows.
        let earlier = if deframed.batch.len() == 0 { channel.charge.bytes() } else { 0 };
        receipt.add(channel.charge.bytes() - earlier + deframed.batch.len() * PACKET_MEMORY);
        channel.charge.set(if deframer.is_mid_packet() { earlier + 2 * size } else { 0 });
        let mut packets = deframed.batch.into_packets().peekable();
        loop {
            let run: Vec<_> = packets.by_ref().take(RUN_PACKETS).collect();
            // Before the room sees them, since a room would pass a flood on to the others' queues.
            channel.pace(run.len().max(1), mem::take(&mut size) + run.len() * ID_BYTES).await?;
            if !run.is_empty() && events.send(Event::Packets(id, run)).await.is_err() {
                return Ok(());
            }
            if packets.peek().is_none() {
                break;
            }
        }
        if let Some(fault) = deframed.skipped.or(deframed.fault) {
            return Err(fault.into());
        }
    }
}
