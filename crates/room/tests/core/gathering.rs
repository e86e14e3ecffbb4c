//! When packets leave, and when a room ticks.

use std::time::Duration;

use tickwire_proto::Error;
use tickwire_room::{Context, PlayerId, Room, internal::Event};

use crate::support::*;

const BROADCAST: u8 = 1;
const MULTICAST: u8 = 2;
const SEND: u8 = 3;
const TICK: u8 = 9;

#[derive(Default)]
struct Repeater {
    ticks: Vec<u128>,
}

impl Room<u8> for Repeater {
    fn message(&mut self, cx: &mut Context<u8>, cmd: u8) -> Result<(), Error> {
        match cmd {
            BROADCAST => cx.broadcast(i32::from(cmd), |w| w),
            MULTICAST => cx.multicast([PlayerId::new(1)], i32::from(cmd), |w| w),
            _ => cx.send(PlayerId::new(1), i32::from(cmd), |w| w),
        }
    }

    fn tick(&mut self, cx: &mut Context<u8>, elapsed: Duration) -> Result<(), Error> {
        self.ticks.push(elapsed.as_millis());
        cx.broadcast(i32::from(TICK), |w| w)
    }
}

/// Gives the room each command at its millisecond, and returns the time and the commands of each write to player 1.
fn writes(players: u32, tick: Option<Duration>, goes_idle: bool, script: &[(u64, u8)]) -> Vec<(u64, Vec<u8>)> {
    let (mut core, probes) =
        (opened(Repeater::default(), tick, 0), Vec::from_iter((0..players).map(|_| Probe::default())));
    for (id, probe) in (1..).zip(&probes) {
        let join = Event::Join { player: PlayerId::new(id), identity: None, session: Box::new(probe.clone()) };
        core.handle(ms(0), join).unwrap();
    }
    let mut heard = Vec::new();
    for now in 0..150 {
        for &(_, cmd) in script.iter().filter(|&&(at, _)| at == now) {
            core.handle(ms(now), Event::Message(cmd)).unwrap();
        }
        if goes_idle {
            core.idle();
        }
        if core.deadline().is_some_and(|deadline| deadline <= ms(now)) {
            core.handle(ms(now), Event::Timeout).unwrap();
        }
        for write in probes[0].stream().writes.drain(..) {
            heard.push((now, write.iter().map(|packet| packet[3]).collect()));
        }
    }
    heard
}

const CHATTER: &[(u64, u8)] = &[(10, BROADCAST), (12, BROADCAST), (20, MULTICAST), (28, BROADCAST), (100, BROADCAST)];

fn gathered_chatter() -> [(u64, Vec<u8>); 4] {
    [(10, vec![BROADCAST]), (27, vec![BROADCAST, MULTICAST]), (43, vec![BROADCAST]), (100, vec![BROADCAST])]
}

#[test]
fn broadcasts_leave_a_window_after_the_first_and_at_once_after_a_pause() {
    assert_eq!(writes(5, None, true, CHATTER), gathered_chatter());
}

#[test]
fn in_a_room_of_up_to_four_nothing_waits() {
    let at_once: Vec<_> = CHATTER.iter().map(|&(at, cmd)| (at, vec![cmd])).collect();
    for players in 1..=4 {
        assert_eq!(writes(players, None, true, CHATTER), at_once);
    }
}

#[test]
fn a_small_room_that_is_never_idle_still_sends_once_a_window() {
    assert_eq!(writes(2, None, false, CHATTER), gathered_chatter());
}

#[test]
fn a_direct_send_or_a_tick_takes_the_waiting_broadcasts_along() {
    let heard = writes(5, Some(ms(100)), true, &[(90, BROADCAST), (92, BROADCAST), (94, SEND), (96, BROADCAST)]);
    assert_eq!(heard, [(90, vec![BROADCAST]), (94, vec![BROADCAST, SEND]), (100, vec![BROADCAST, TICK])]);
}

#[test]
fn missed_ticks_are_skipped_but_their_time_is_counted() {
    let mut core = opened(Repeater::default(), Some(ms(50)), 0);
    for (now, next) in [(49, 50), (50, 100), (220, 250), (250, 300)] {
        core.handle(ms(now), Event::Timeout).unwrap();
        assert_eq!(core.deadline(), Some(ms(next)));
    }
    assert_eq!(core.room().ticks, [50, 170, 30]);
}
