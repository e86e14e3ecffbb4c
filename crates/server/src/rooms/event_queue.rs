//! The queue of events that wait for one room.

use tickwire_proto::Error;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::event::Event;

/// Runs of packets, joins and leaves waiting for a room. At the limit, its players' sockets are not read.
const MAX_EVENTS: usize = 256;

pub(crate) struct EventQueue {
    events: mpsc::Receiver<Event>,
    vacated: CancellationToken,
}

impl EventQueue {
    /// The queue ends when `vacated` is cancelled, however long sessions keep their senders.
    pub(super) fn new(vacated: CancellationToken) -> (mpsc::Sender<Event>, Self) {
        let (sender, events) = mpsc::channel(MAX_EVENTS);
        (sender, Self { events, vacated })
    }

    /// `None` once the room's last seat has been given up. Cancel safe.
    pub(crate) async fn next(&mut self) -> Option<Event> {
        tokio::select! {
            biased;
            event = self.events.recv() => event,
            () = self.vacated.cancelled() => None,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    /// Turns away all who have a seat in a room that cannot run.
    pub(super) async fn refuse(mut self, error: Error) {
        while let Some(event) = self.next().await {
            if let Event::Join { player, .. } = event {
                player.dismiss(error.clone().into());
            }
        }
    }
}
