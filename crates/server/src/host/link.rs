//! Where the server's tasks and the host's thread meet.

use std::{
    collections::{BTreeMap, HashMap},
    mem,
    sync::Arc,
};

use parking_lot::Mutex;
use tickwire_proto::{Error, Packet};
use tokio::sync::{mpsc, oneshot};

use super::{
    commands::{Answer, RoomCommand},
    events::{Event, PlayerKey, write_packet},
};
use crate::session::Receipt;

/// What waits here is bounded at its sources: packets by their players' windows, joins and leaves by the seats, and
/// questions by those who still wait for the answer.
pub(super) struct Link(Mutex<State>);

#[derive(Default)]
struct State {
    /// `None` once the server has stopped.
    wake: Option<Box<dyn Fn() + Send + Sync>>,
    /// Whether the host has been woken, and has yet to take.
    is_awake: bool,
    events: Vec<u8>,
    receipts: Vec<(PlayerKey, Receipt)>,
    questions: BTreeMap<u32, Event>,
    calls: HashMap<u32, oneshot::Sender<Answer>>,
    rooms: HashMap<u32, mpsc::UnboundedSender<Vec<RoomCommand>>>,
    last_id: u32,
}

/// The id of a room or a call, which the link forgets on drop.
pub(super) struct Registration {
    link: Arc<Link>,
    pub(super) id: u32,
}

impl Link {
    pub(super) fn new(wake: impl Fn() + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self(Mutex::new(State { wake: Some(Box::new(wake)), ..State::default() })))
    }

    pub(super) fn tell(&self, event: &Event) {
        let mut state = self.0.lock();
        event.write(&mut state.events);
        state.wake();
    }

    pub(super) fn pass_on(&self, from: PlayerKey, packets: &[Packet], receipt: Option<Receipt>) {
        let mut state = self.0.lock();
        packets.iter().for_each(|packet| write_packet(&mut state.events, from, packet));
        state.receipts.extend(receipt.map(|receipt| (from, receipt)));
        state.wake();
    }

    /// `question` gets the call's id. Dropping the future withdraws it, if the host has not seen it yet.
    pub(super) async fn ask(self: Arc<Self>, question: impl FnOnce(u32) -> Event) -> Option<Answer> {
        let (call, (sender, answer)) = (self.register(), oneshot::channel());
        let question = question(call.id);
        {
            let mut state = self.0.lock();
            state.questions.insert(call.id, question);
            state.calls.insert(call.id, sender);
            state.wake();
        }
        answer.await.ok()
    }

    pub(super) fn open_room(self: &Arc<Self>) -> (Registration, mpsc::UnboundedReceiver<Vec<RoomCommand>>) {
        let (room, (sender, commands)) = (self.register(), mpsc::unbounded_channel());
        self.0.lock().rooms.insert(room.id, sender);
        (room, commands)
    }

    /// Tells the host that the server has stopped, and lets go of it.
    pub(super) fn finish(&self, error: Option<Error>) {
        self.tell(&Event::Stopped { error: error.as_ref().map(Into::into) });
        self.0.lock().wake = None;
    }

    pub(super) fn has_news(&self) -> bool {
        self.0.lock().is_awake
    }

    pub(super) fn take(&self) -> (Vec<u8>, Vec<(PlayerKey, Receipt)>) {
        let mut state = self.0.lock();
        state.is_awake = false;
        let (mut events, questions) = (mem::take(&mut state.events), mem::take(&mut state.questions));
        let receipts = mem::take(&mut state.receipts);
        drop(state);
        questions.values().for_each(|question| question.write(&mut events));
        (events, receipts)
    }

    pub(super) fn command_room(&self, room: u32, commands: Vec<RoomCommand>) {
        let room = self.0.lock().rooms.get(&room).cloned();
        // A room that has ended needs none.
        let _ = room.map(|room| room.send(commands));
    }

    pub(super) fn answer(&self, call: u32, answer: Answer) {
        let caller = self.0.lock().calls.remove(&call);
        let _ = caller.map(|caller| caller.send(answer));
    }

    fn register(self: &Arc<Self>) -> Registration {
        let mut state = self.0.lock();
        loop {
            state.last_id = state.last_id.wrapping_add(1);
            if !state.rooms.contains_key(&state.last_id) {
                return Registration { link: self.clone(), id: state.last_id };
            }
        }
    }
}

impl State {
    fn wake(&mut self) {
        if !mem::replace(&mut self.is_awake, true) {
            self.wake.iter().for_each(|wake| wake());
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let mut state = self.link.0.lock();
        state.questions.remove(&self.id);
        state.calls.remove(&self.id);
        state.rooms.remove(&self.id);
    }
}
