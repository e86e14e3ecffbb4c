//! The `Room` trait's promises: seats, lifetimes, kicks, ticks and failures.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::SeqCst},
    },
    time::Duration,
};

use tickwire_server::{Context, Error, ErrorCode, Packet, PlayerId, Relay, Room, RoomKind};
use tokio::sync::mpsc;

use crate::support::*;

const ECHO_INT: u16 = 1;
const KICK_ME: u16 = 2;
const PANIC: u16 = 3;
const FAIL_ON_LEAVE: u16 = 4;
const TELL_EVEN_IDS: u16 = 5;

/// Does what its players ask, and keeps a log of what happens to it.
struct Puppet {
    log: mpsc::UnboundedSender<String>,
    farewell_size: usize,
}

impl Room for Puppet {
    fn join(&mut self, cx: &mut Context, player: PlayerId) -> Result<(), Error> {
        cx.send(player, WELCOME, |w| w.write_u32(player.get()))
    }

    fn packet(&mut self, cx: &mut Context, player: PlayerId, packet: &Packet) -> Result<(), Error> {
        match packet.cmd().number().unwrap() as u16 {
            ECHO_INT => {
                let value = packet.reader().read_i32()?;
                cx.send(player, ECHO_INT, |w| w.write_i32(value))?;
            }
            KICK_ME => {
                for _ in 0..100 {
                    cx.send(player, KICK_ME, |w| w.write_bytes(&[7; 60_000]))?;
                }
                cx.kick(player, &"é".repeat(200));
                cx.send(player, KICK_ME, |w| w.write_utf("too late"))?;
            }
            FAIL_ON_LEAVE => self.farewell_size = 70_000,
            TELL_EVEN_IDS => {
                let even: Vec<_> = cx.players().filter(|id| id.get() % 2 == 0).collect();
                cx.multicast(even, TELL_EVEN_IDS, |w| w)?;
            }
            _ => panic!("as asked"),
        }
        Ok(())
    }

    fn leave(&mut self, cx: &mut Context, player: PlayerId) -> Result<(), Error> {
        let _ = self.log.send(format!("{player} left, {} remain", cx.players().len()));
        cx.broadcast(LEFT, |w| w.write_bytes(&vec![0; self.farewell_size]))
    }
}

impl Drop for Puppet {
    fn drop(&mut self) {
        let _ = self.log.send("dropped".into());
    }
}

async fn start_puppets() -> (std::net::SocketAddr, mpsc::UnboundedReceiver<String>) {
    let (log, entries) = mpsc::unbounded_channel();
    let kind = RoomKind::new(move |name| {
        let _ = log.send(format!("made {name}"));
        Puppet { log: log.clone(), farewell_size: 0 }
    });
    (start(kind).await, entries)
}

async fn expect_log(log: &mut mpsc::UnboundedReceiver<String>, entries: &[&str]) {
    for &entry in entries {
        assert_eq!(soon(log.recv()).await.unwrap(), entry);
    }
}

#[tokio::test]
async fn a_room_seats_fifty_by_default() {
    let address = start_relay().await;
    let mut seated = Vec::new();
    for _ in 0..50 {
        seated.push(Peer::join(address, "test/a").await);
    }
    Peer::connect(address, "test/a").await.expect_close(4001, "ROOM_FULL").await;
    Peer::join(address, "test/b").await;

    seated.pop().unwrap().leave().await;
    Peer::join(address, "test/a").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn racing_joins_never_overfill_a_room() {
    let address = start(RoomKind::new(|_| Relay::default()).seats(5)).await;
    let mut peers = futures_util::future::join_all((0..30).map(|_| Peer::connect(address, "test/a"))).await;
    let mut welcomed = 0;
    for peer in &mut peers {
        welcomed += usize::from(peer.next_message().await.is_binary());
    }
    assert_eq!(welcomed, 5);
}

#[tokio::test]
async fn a_bad_address_is_refused_with_a_close_code() {
    let address = start_relay().await;
    Peer::join(address, &format!("test/{}", "x".repeat(128))).await;
    for path in ["other/a", "other", "test/", "test/%FF", &format!("test/{}", "x".repeat(129))] {
        Peer::connect(address, path).await.expect_close(4002, "BAD_ROOM").await;
    }
}

#[tokio::test]
async fn an_empty_room_goes_away_and_its_name_starts_afresh() {
    let (address, mut log) = start_puppets().await;
    for _ in 0..2 {
        let mut peer = Peer::connect(address, "test/caf%C3%A9%2F1").await;
        peer.expect(WELCOME, &ids(&[1])).await;
        peer.leave().await;
        expect_log(&mut log, &["made café/1", "1 left, 0 remain", "dropped"]).await;
    }
}

#[tokio::test]
async fn a_kicked_player_gets_the_last_packets_and_is_heard_no_more() {
    let (address, mut log) = start_puppets().await;
    let mut peer = Peer::join(address, "test/a").await;
    peer.send_message([frame(KICK_ME, b""), frame(PANIC, b"")].concat()).await;
    peer.send(PANIC, &[0; 60_000]).await;
    for _ in 0..100 {
        peer.expect(KICK_ME, &[7; 60_000]).await;
    }
    peer.expect_close(4003, "KICKED: éé").await;
    expect_log(&mut log, &["made a", "1 left, 0 remain", "dropped"]).await;
}

#[tokio::test]
async fn an_error_from_a_packet_drops_only_its_sender() {
    let (address, _log) = start_puppets().await;
    let (mut careless, mut other) = (Peer::join(address, "test/a").await, Peer::join(address, "test/a").await);
    careless.send(ECHO_INT, b"ab").await;
    careless.expect_close(4008, "BAD_MESSAGE: READ_PAST_END").await;
    other.expect(LEFT, b"").await;
}

#[tokio::test]
async fn a_multicast_reaches_only_those_named() {
    let (address, _log) = start_puppets().await;
    let (mut odd, mut even) = (Peer::join(address, "test/a").await, Peer::join(address, "test/a").await);
    odd.send(TELL_EVEN_IDS, b"").await;
    odd.send(ECHO_INT, b"next").await;
    even.expect(TELL_EVEN_IDS, b"").await;
    odd.expect(ECHO_INT, b"next").await;
}

#[tokio::test]
async fn a_room_that_panics_or_fails_takes_only_itself_down() {
    for cmd in [PANIC, FAIL_ON_LEAVE] {
        let (address, _log) = start_puppets().await;
        let mut elsewhere = Peer::join(address, "test/b").await;
        let (mut culprit, mut victim) = (Peer::join(address, "test/a").await, Peer::join(address, "test/a").await);
        culprit.send(cmd, b"").await;
        drop(culprit);
        victim.expect_close(4005, "ROOM_FAILED").await;

        elsewhere.send(ECHO_INT, b"fine").await;
        elsewhere.expect(ECHO_INT, b"fine").await;
        Peer::connect(address, "test/a").await.expect(WELCOME, &ids(&[1])).await;
    }
}

#[tokio::test]
async fn a_room_that_cannot_be_made_fails_its_first_player() {
    let address = start(RoomKind::new(|_| -> Relay { panic!("as asked") })).await;
    Peer::connect(address, "test/a").await.expect_close(4005, "ROOM_FAILED").await;
}

#[tokio::test]
async fn a_room_that_does_not_open_tells_its_players_why() {
    struct Missing;
    impl Room for Missing {
        async fn open(&mut self, _: &mut Context) -> Result<(), Error> {
            Err(Error::new(ErrorCode::BadRoom, "no such world"))
        }
    }
    let address = start(RoomKind::new(|_| Missing)).await;
    for _ in 0..2 {
        Peer::connect(address, "test/a").await.expect_close(4002, "BAD_ROOM: no such world").await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_player_who_rejoins_at_once_finds_what_the_last_room_saved() {
    struct Visits {
        count: u32,
        saved: Arc<AtomicU32>,
    }
    impl Room for Visits {
        async fn open(&mut self, _: &mut Context) -> Result<(), Error> {
            self.count = self.saved.load(SeqCst);
            Ok(())
        }

        fn join(&mut self, cx: &mut Context, player: PlayerId) -> Result<(), Error> {
            self.count += 1;
            cx.send(player, WELCOME, |w| w.write_u32(self.count))
        }

        async fn close(&mut self) -> Result<(), Error> {
            tokio::time::sleep(Duration::from_millis(20)).await;
            self.saved.store(self.count, SeqCst);
            Ok(())
        }
    }
    let saved = Arc::new(AtomicU32::new(0));
    let address = start(RoomKind::new(move |_| Visits { count: 0, saved: saved.clone() })).await;
    for visit in 1..=5 {
        let mut peer = Peer::connect(address, "test/a").await;
        peer.expect(WELCOME, &ids(&[visit])).await;
        peer.leave().await;
    }
}

#[tokio::test]
async fn each_room_draws_its_own_random_numbers() {
    struct Dice;
    impl Room for Dice {
        fn join(&mut self, cx: &mut Context, player: PlayerId) -> Result<(), Error> {
            let roll = cx.random();
            cx.send(player, WELCOME, |w| w.write_f64(roll))
        }
    }
    let roll = async || Peer::connect(start(RoomKind::new(|_| Dice)).await, "test/a").await.receive().await;
    assert_ne!(roll().await, roll().await);
}

#[tokio::test]
async fn ticks_come_with_no_input() {
    struct Counter(u8);
    impl Room for Counter {
        fn tick(&mut self, cx: &mut Context, _: Duration) -> Result<(), Error> {
            self.0 += u8::from(cx.players().len() > 0);
            cx.broadcast(1, |w| w.write_u8(self.0))
        }
    }
    let address = start(RoomKind::new(|_| Counter(0)).tick_every(Duration::from_millis(10))).await;
    let mut peer = Peer::connect(address, "test/a").await;
    for count in 1..=3 {
        peer.expect(1, &[count]).await;
    }
}
