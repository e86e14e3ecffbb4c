//! The backend of a session with a seat: the player's messages become a room's events.

use tickwire_proto::internal::Deframer;
use tokio::sync::mpsc;

use super::{PlayerId, directory::Booking, host::Event, player::Player};
use crate::session::{Ending, Port};

/// How many packets of one message a room handles before it turns to other players, and its answers leave.
const RUN_PACKETS: usize = 128;

/// Keeps the player in the room until either side ends it.
pub(crate) async fn play(mut port: Port, booking: Booking, identity: Option<String>) {
    let Booking { player: id, seat, kind, events } = booking;
    let outbox = port.outbox.clone();
    // Sending fails only if the room has failed, and then dropping its `Player` closes the outbox.
    let player = Box::new(Player::new(seat, outbox.clone()));
    let _ = events.send(Event::Join { id, player, identity }).await;
    tokio::select! {
        Err(ending) = forward(&mut port, Deframer::new(kind.format.clone()), id, &events) => {
            let _ = events.send(Event::Leave(id, ending)).await;
        }
        () = outbox.closed() => {}
    }
}

/// Returns `Ok` if the room has failed.
async fn forward(
    port: &mut Port,
    mut deframer: Deframer,
    id: PlayerId,
    events: &mpsc::Sender<Event>,
) -> Result<(), Ending> {
    loop {
        let message = port.receive().await?;
        // A flood is refused before the room sees it, since a room would pass it on to the others' queues.
        port.spend_bytes(&message).await?;
        let deframed = deframer.push(message);
        // A backlog is charged packet by packet, so that even one large message reaches the room at the rate.
        let one_by_one = port.is_paced() && deframed.batch.len() > 1;
        if !one_by_one {
            port.spend_packets(deframed.batch.len()).await?;
        }
        let (mut packets, run) = (deframed.batch.into_packets().peekable(), if one_by_one { 1 } else { RUN_PACKETS });
        while packets.peek().is_some() {
            if one_by_one {
                port.spend_packets(1).await?;
            }
            if events.send(Event::Packets(id, packets.by_ref().take(run).collect())).await.is_err() {
                return Ok(());
            }
        }
        if let Some(fault) = deframed.skipped.or(deframed.fault) {
            return Err(fault.into());
        }
    }
}
