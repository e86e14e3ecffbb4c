//! The directory and the driver in paused time, with the test in the place of the sessions.

use std::{future, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tickwire_proto::{Error, ErrorCode};
use tokio::{
    sync::mpsc,
    time::{Instant, sleep},
};
use tokio_util::task::TaskTracker;

use super::{
    Address, Booking, Context, Directory, Mailbox, PlayerId, Query, Room, RoomKind, event::Event, player::Player,
};
use crate::{
    Limits,
    lobby::Codes,
    session::{Ending, Outbox, Sessions},
};

const FOREVER: u64 = 1_000_000;

/// How many seconds each step of a room takes.
#[derive(Clone, Copy, Default)]
struct Delays {
    open: u64,
    /// Of the task that `leave` spawns.
    save: u64,
    close: u64,
}

type Action = fn(&mut Context<Note>) -> Result<(), Error>;

enum Note {
    Say(&'static str),
    Run(Action),
}

#[derive(Clone)]
struct Diary {
    delays: Delays,
    began: Instant,
    lines: Arc<Mutex<Vec<String>>>,
}

impl Diary {
    fn write(&self, what: &str) -> Result<(), Error> {
        self.lines.lock().push(format!("{} {what}", self.began.elapsed().as_secs()));
        Ok(())
    }
}

async fn seconds(count: u64) {
    sleep(Duration::from_secs(count)).await;
}

impl Room<Note> for Diary {
    async fn open(&mut self, _: &mut Context<Note>) -> Result<(), Error> {
        seconds(self.delays.open).await;
        self.write("open")
    }

    fn join(&mut self, _: &mut Context<Note>, _: PlayerId) -> Result<(), Error> {
        self.write("join")
    }

    fn away(&mut self, _: &mut Context<Note>, _: PlayerId) -> Result<(), Error> {
        self.write("away")
    }

    fn back(&mut self, _: &mut Context<Note>, _: PlayerId) -> Result<(), Error> {
        self.write("back")
    }

    fn leave(&mut self, cx: &mut Context<Note>, _: PlayerId) -> Result<(), Error> {
        let delay = self.delays.save;
        cx.spawn(async move {
            seconds(delay).await;
            Note::Say("saved")
        })?;
        self.write("leave")
    }

    fn message(&mut self, cx: &mut Context<Note>, note: Note) -> Result<(), Error> {
        match note {
            Note::Say(what) => self.write(what),
            Note::Run(action) => action(cx),
        }
    }

    async fn close(&mut self) -> Result<(), Error> {
        seconds(self.delays.close).await;
        self.write("close")
    }
}

struct Node {
    directory: Arc<Directory>,
    mailbox: Mailbox<Note>,
    lines: Arc<Mutex<Vec<String>>>,
}

/// It keeps its sender after leaving, as a session may.
struct Guest {
    id: PlayerId,
    events: mpsc::Sender<Event>,
    outbox: Arc<Outbox>,
}

impl Node {
    fn new(delays: Delays) -> Self {
        let diary = Diary { delays, began: Instant::now(), lines: Arc::default() };
        let lines = diary.lines.clone();
        let (kind, mailbox) = RoomKind::with_mailbox(move |_| diary.clone());
        let kinds = [("test".to_owned(), Arc::new(kind))].into();
        let sessions = Sessions::new(Limits::default(), TaskTracker::new(), 0.0);
        Self { directory: Arc::new(Directory::new(kinds, sessions, Codes::new([0; 32]), true)), mailbox, lines }
    }

    async fn join(&self) -> Guest {
        let Booking { player: id, seat, events, .. } =
            self.directory.book(&Query::plain("test".into(), Some("a".into()))).await.unwrap();
        let guest = Guest { id, events, outbox: Arc::new(Outbox::detached(1000)) };
        let player = Box::new(Player::new(Some(seat), guest.outbox.clone(), None));
        guest.tell(Event::Join { id, player, identity: None, request: None }).await;
        guest
    }

    /// What has happened once all is quiet.
    async fn diary(&self) -> String {
        seconds(100).await;
        self.lines.lock().join(", ")
    }
}

impl Guest {
    async fn tell(&self, event: Event) {
        assert!(self.events.send(event).await.is_ok());
    }

    async fn leave(&self) {
        self.tell(Event::Leave(self.id, Ending::Normal)).await;
        self.outbox.closed().await;
    }

    async fn refusal(&self) -> String {
        self.outbox.closed().await;
        format!("{:?}", self.outbox.ending())
    }
}

#[tokio::test(start_paused = true)]
async fn a_join_waits_for_the_last_room_of_its_name_to_close() {
    let node = Node::new(Delays { open: 1, save: 2, close: 3 });
    let first = node.join().await;
    first.leave().await;
    let second = node.join().await;
    assert_eq!(second.id.get(), 1);
    assert_eq!(node.diary().await, "1 open, 1 join, 1 leave, 3 saved, 6 close, 7 open, 7 join");
}

#[tokio::test(start_paused = true)]
async fn a_closing_that_hangs_refuses_joins_after_ten_seconds_and_ends_after_thirty() {
    let (node, began) = (Node::new(Delays { close: FOREVER, ..Delays::default() }), Instant::now());
    node.join().await.leave().await;
    assert!(node.join().await.refusal().await.contains("still closing"));
    assert_eq!(began.elapsed().as_secs(), 10);
    assert!(node.directory.take_changes(true).iter().map(|room| (room.players, room.holds_name)).eq([(0, true)]));
    seconds(15).await;
    let _patient = node.join().await;
    assert_eq!(node.diary().await, "0 open, 0 join, 0 leave, 0 saved, 30 open, 30 join");
}

#[tokio::test(start_paused = true)]
async fn an_opening_that_hangs_refuses_its_players_and_frees_the_name() {
    let (node, began) = (Node::new(Delays { open: FOREVER, ..Delays::default() }), Instant::now());
    assert!(node.join().await.refusal().await.contains("took over 30s to open"));
    assert_eq!((began.elapsed().as_secs(), node.diary().await, node.directory.room_count()), (30, String::new(), 0));
}

#[tokio::test(start_paused = true)]
async fn a_task_that_hangs_delays_the_closing_by_five_seconds() {
    let node = Node::new(Delays { save: FOREVER, ..Delays::default() });
    node.join().await.leave().await;
    assert_eq!(node.diary().await, "0 open, 0 join, 0 leave, 5 close");
    assert_eq!(node.directory.room_count(), 0);
}

#[tokio::test(start_paused = true)]
async fn the_room_hears_away_and_back_once_each() {
    let node = Node::new(Delays::default());
    let guest = node.join().await;
    for event in [Event::Back, Event::Away, Event::Away, Event::Back, Event::Away] {
        guest.tell(event(guest.id)).await;
    }
    guest.leave().await;
    assert_eq!(node.diary().await, "0 open, 0 join, 0 away, 0 back, 0 away, 0 leave, 0 saved, 0 close");
}

#[tokio::test(start_paused = true)]
async fn mail_reaches_an_open_room_and_its_timers_fire() {
    let node = Node::new(Delays { close: 3, ..Delays::default() });
    let send = async |note| node.mailbox.send("a", note).await.map_err(|error| error.code());
    assert_eq!(send(Note::Say("too early")).await, Err(ErrorCode::BadRoom));
    let guest = node.join().await;
    seconds(1).await;
    assert_eq!(node.mailbox.rooms(), ["a"]);
    let timers = Note::Run(|cx| {
        cx.start_timer("never", Duration::MAX, Note::Say("never"))?;
        cx.start_timer("soon", Duration::from_secs(7), Note::Say("timer"))
    });
    assert_eq!(send(timers).await, Ok(()));
    seconds(9).await;
    guest.leave().await;
    assert_eq!(send(Note::Say("too late")).await, Err(ErrorCode::BadRoom));
    assert_eq!(node.diary().await, "0 open, 0 join, 8 timer, 10 leave, 10 saved, 13 close");
    assert!(node.mailbox.rooms().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_failed_room_does_not_close_and_holds_its_name_while_its_tasks_run() {
    let faults: [Action; 3] = [
        |_| Err(Error::new(ErrorCode::BadArgument, "as asked")),
        |_| panic!("as asked"),
        |cx| cx.spawn(async { panic!("as asked") }),
    ];
    for fault in faults {
        let node = Node::new(Delays::default());
        let guest = node.join().await;
        seconds(1).await;
        node.mailbox.send("a", Note::Run(|cx| cx.spawn(future::pending()))).await.unwrap();
        let _ = node.mailbox.send("a", Note::Run(fault)).await;
        assert!(guest.refusal().await.contains("a fault in the server"));
        let _next = node.join().await;
        assert_eq!(node.diary().await, "0 open, 0 join, 6 open, 6 join");
    }
}

#[tokio::test(start_paused = true)]
async fn a_room_that_has_lost_its_name_hears_its_leaves_but_does_not_close() {
    let node = Node::new(Delays::default());
    let guest = node.join().await;
    node.directory.evict(&Address::new("test", "a".into()));
    assert!(guest.refusal().await.contains("another has taken its name"));
    assert_eq!(node.diary().await, "0 open, 0 join, 0 leave");
}
