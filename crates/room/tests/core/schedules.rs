//! Random events into a room that does random things, and checks each promise of the `Room` trait as it is called.

use std::{collections::BTreeMap, time::Duration};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use tickwire_proto::{
    Error, ErrorCode, Format, Packet,
    internal::{Deframer, Message},
};
use tickwire_room::{
    Context, PlayerId, Room,
    internal::{Event, RoomCore},
};

use crate::support::*;

enum Note {
    Timer { name: usize, serial: u32 },
    TaskDone,
    Mail,
}

/// Knows only what its methods were told.
#[derive(Default)]
struct Model {
    /// Whether each player between `join` and `leave` is away.
    seated: BTreeMap<PlayerId, bool>,
    last_packet: u32,
    /// Each running timer's serial number and when it is due.
    timers: BTreeMap<usize, (u32, f64)>,
    tasks: usize,
    serial: u32,
    now: f64,
    has_ended: bool,
    has_closed: bool,
}

fn refusal() -> Error {
    Error::new(ErrorCode::Forbidden, "as drawn")
}

impl Model {
    fn act(&mut self, cx: &mut Context<Note>) -> Result<(), Error> {
        assert!(!self.has_ended && cx.now() >= self.now);
        self.now = cx.now();
        assert!(cx.players().all(|player| self.seated[&player] == cx.is_away(player)));
        assert!(self.seated.keys().all(|&player| cx.identity(player) == Some(&player.to_string())));
        for _ in 0..cx.random_below(3) {
            self.serial += 1;
            let (serial, name) = (self.serial, cx.random_below(4));
            let someone = self.seated.keys().nth(cx.random_below(8)).copied().unwrap_or(PlayerId::new(1));
            match cx.random_below(24) {
                0..4 => cx.send(someone, 1, |w| w.write_u32(serial))?,
                4..8 => cx.broadcast(1, |w| w.write_u32(serial))?,
                8..11 => cx.broadcast_except(someone, 1, |w| w.write_u32(serial))?,
                11..14 => cx.multicast([someone], 1, |w| w.write_u32(serial))?,
                14..19 => {
                    let delay = cx.random_below(40) as u64;
                    self.timers.insert(name, (serial, cx.now() + delay.max(1) as f64));
                    cx.start_timer(&name.to_string(), ms(delay), Note::Timer { name, serial })?;
                }
                19..21 => {
                    let left = self.timers.remove(&name).map(|(_, due)| ms((due - cx.now()) as u64));
                    assert_eq!(cx.time_left(&name.to_string()), left);
                    cx.cancel_timer(&name.to_string());
                }
                21..23 => {
                    self.tasks += 1;
                    cx.spawn(async { Note::TaskDone })?;
                }
                _ => cx.kick(someone, "as drawn"),
            }
        }
        Ok(())
    }

    fn act_or_drop(&mut self, cx: &mut Context<Note>, player: PlayerId) -> Result<(), Error> {
        assert!(cx.players().eq(self.seated.keys().copied()) && self.seated.contains_key(&player));
        self.act(cx)?;
        if cx.random_below(30) == 0 { Err(refusal()) } else { Ok(()) }
    }

    fn act_or_fail(&mut self, cx: &mut Context<Note>) -> Result<(), Error> {
        self.act(cx)?;
        self.has_ended = cx.random_below(600) == 0;
        if self.has_ended { Err(refusal()) } else { Ok(()) }
    }
}

impl Room<Note> for Model {
    async fn open(&mut self, cx: &mut Context<Note>) -> Result<(), Error> {
        self.act(cx)
    }

    fn join(&mut self, cx: &mut Context<Note>, player: PlayerId) -> Result<(), Error> {
        assert_eq!(self.seated.insert(player, false), None);
        self.act_or_drop(cx, player)
    }

    fn packet(&mut self, cx: &mut Context<Note>, player: PlayerId, packet: &Packet) -> Result<(), Error> {
        let number = packet.reader().read_u32()?;
        assert!(std::mem::replace(&mut self.last_packet, number) < number);
        self.act_or_drop(cx, player)
    }

    fn away(&mut self, cx: &mut Context<Note>, player: PlayerId) -> Result<(), Error> {
        assert_eq!(self.seated.insert(player, true), Some(false));
        self.act_or_drop(cx, player)
    }

    fn back(&mut self, cx: &mut Context<Note>, player: PlayerId) -> Result<(), Error> {
        assert_eq!(self.seated.insert(player, false), Some(true));
        self.act_or_drop(cx, player)
    }

    fn leave(&mut self, cx: &mut Context<Note>, player: PlayerId) -> Result<(), Error> {
        assert!(cx.players().all(|seated| seated != player));
        let outcome = self.act_or_fail(cx);
        assert!(self.seated.remove(&player).is_some());
        outcome
    }

    fn tick(&mut self, cx: &mut Context<Note>, _: Duration) -> Result<(), Error> {
        self.act_or_fail(cx)
    }

    fn message(&mut self, cx: &mut Context<Note>, note: Note) -> Result<(), Error> {
        match note {
            Note::Timer { name, serial } => {
                assert_eq!(self.timers.remove(&name), Some((serial, cx.now())));
                assert!(self.timers.values().all(|&(later, due)| (due, later) > (cx.now(), serial)));
            }
            Note::TaskDone => self.tasks -= 1,
            Note::Mail => {}
        }
        self.act_or_fail(cx)
    }

    async fn close(&mut self) -> Result<(), Error> {
        assert!(!self.has_ended && self.seated.is_empty() && self.tasks == 0);
        (self.has_ended, self.has_closed) = (true, true);
        Ok(())
    }
}

struct World {
    core: RoomCore<Model, Note>,
    random: fastrand::Rng,
    now: Duration,
    probes: Vec<Probe>,
    tasks: Vec<BoxFuture<'static, Note>>,
    last_player: u32,
    last_packet: u32,
    has_failed: bool,
}

impl World {
    fn handle(&mut self, event: Event<Note>) {
        self.has_failed |= self.core.handle(self.now, event).is_err();
        assert_eq!(self.has_failed, self.core.room().has_ended);
        self.tasks.extend(self.core.take_tasks());
        if self.random.bool() {
            self.core.idle();
        }
    }

    fn session(&mut self) -> Box<Probe> {
        self.probes.push(Probe::default());
        Box::new(self.probes[self.probes.len() - 1].clone())
    }

    fn packets(&mut self) -> Vec<Packet> {
        let first = self.last_packet + 1;
        self.last_packet += self.random.u32(1..4);
        let bytes = (first..=self.last_packet).flat_map(|number| [[0, 8, 0, 1], number.to_be_bytes()]).flatten();
        let message = Message::Binary(bytes.collect());
        Deframer::new(Format::short()).push(message).batch.into_packets().collect()
    }

    fn advance(&mut self, time: Duration) {
        let end = self.now + time;
        while let Some(deadline) = self.core.deadline().filter(|&deadline| deadline <= end) {
            self.now = self.now.max(deadline);
            self.handle(Event::Timeout);
        }
        self.now = end;
        let is_overdue = |&(_, due): &(u32, f64)| due <= end.as_millis() as f64;
        assert!(self.has_failed || !self.core.room().timers.values().any(is_overdue));
    }

    fn finish_a_task(&mut self) {
        let task = self.tasks.swap_remove(self.random.usize(..self.tasks.len()));
        self.handle(Event::TaskDone(ready(task)));
    }

    fn step(&mut self) {
        // One of the latest, who may have gone, or never have come.
        let player = PlayerId::new(self.last_player.saturating_sub(self.random.u32(0..8)));
        let event = match self.random.u8(0..24) {
            0..4 => {
                self.last_player += 1;
                let player = PlayerId::new(self.last_player);
                Event::Join { player, identity: Some(player.to_string()), session: self.session() }
            }
            4..10 => Event::Packets(player, self.packets()),
            10..12 => Event::Away(player),
            12..14 => Event::Back(player),
            14 => Event::Detach(player, None),
            15 => Event::Attach(player, self.session()),
            16 => Event::Leave(player, None),
            17 if !self.tasks.is_empty() => return self.finish_a_task(),
            18 if !self.probes.is_empty() => {
                self.probes[self.random.usize(..self.probes.len())].stream().is_full = true;
                return;
            }
            19..23 => {
                let time = ms(self.random.u64(0..12));
                return self.advance(time);
            }
            _ => Event::Message(Note::Mail),
        };
        self.handle(event);
    }

    /// Every packet that waits now has left within a window.
    fn check_release(&mut self) {
        let released = |probe: &Probe| probe.stream().writes.concat().len();
        let queued: Vec<_> = self.probes.iter().map(|probe| released(probe) + probe.stream().waiting.len()).collect();
        self.advance(WINDOW);
        assert!(self.probes.iter().zip(queued).all(|(probe, queued)| released(probe) >= queued));
    }
}

/// Returns whether the room failed, and what each session got.
fn run(schedule: u64, seed: u8) -> (bool, Vec<Vec<Bytes>>) {
    let mut core = opened(Model::default(), (schedule.is_multiple_of(2)).then_some(ms(20)), seed);
    let (random, tasks) = (fastrand::Rng::with_seed(schedule), core.take_tasks());
    let mut world = World {
        core,
        random,
        tasks,
        now: ms(0),
        probes: Vec::new(),
        last_player: 0,
        last_packet: 0,
        has_failed: false,
    };
    for _ in 0..4 {
        (0..50).for_each(|_| world.step());
        world.check_release();
    }
    world.handle(Event::Close(refusal()));
    let latecomer = Event::Join { player: PlayerId::new(u32::MAX), identity: None, session: world.session() };
    world.handle(latecomer);
    while !world.tasks.is_empty() {
        world.finish_a_task();
    }
    assert_eq!(world.core.deadline(), None);
    for _twice in 0..2 {
        ready(world.core.close()).unwrap();
    }
    assert_eq!(world.core.room().has_closed, !world.has_failed);
    assert!(world.probes.iter().all(|probe| probe.stream().is_closed));
    (world.has_failed, world.probes.iter().map(|probe| probe.stream().writes.concat()).collect())
}

#[test]
fn every_schedule_keeps_the_rooms_promises() {
    let mut failures = 0;
    for schedule in 0..500 {
        println!("schedule {schedule}");
        let (has_failed, sessions) = run(schedule, schedule as u8);
        assert!(sessions.iter().all(|packets| packets.is_sorted_by(|earlier, later| earlier < later)));
        failures += u32::from(has_failed);
    }
    assert!((25..475).contains(&failures), "{failures} rooms failed, so one of the two endings was hardly tried");
}

#[test]
fn the_seed_and_the_events_decide_the_run() {
    for schedule in 0..20 {
        assert_eq!(run(schedule, 1), run(schedule, 1));
        assert_ne!(run(schedule, 1), run(schedule, 2));
    }
}
