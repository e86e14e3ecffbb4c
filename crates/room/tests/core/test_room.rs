//! `TestRoom`, used as a game's own tests would use it.

use std::time::Duration;

use tickwire_proto::{BinaryFormat, Error, ErrorCode, Format, HeaderFields, Int, Packet};
use tickwire_room::{
    Context, PlayerId, Room, TestOptions, TestRoom,
    internal::{RoomCore, Settings},
};

use crate::support::*;

const TURN: Duration = Duration::from_secs(3600);

enum Note {
    TurnOver(PlayerId),
    Saved(String),
    Fail,
}

/// Deals at the start, kicks whoever takes an hour over a turn, and saves each player who leaves.
#[derive(Default)]
struct Table {
    deck: Vec<u8>,
    log: Vec<String>,
}

impl Room<Note> for Table {
    async fn open(&mut self, cx: &mut Context<Note>) -> Result<(), Error> {
        self.deck = (0..52).collect();
        cx.shuffle(&mut self.deck);
        Ok(())
    }

    fn packet(&mut self, cx: &mut Context<Note>, player: PlayerId, packet: &Packet) -> Result<(), Error> {
        let card = packet.reader().read_u8()?;
        cx.start_timer("turn", TURN, Note::TurnOver(player))?;
        cx.broadcast(1, |w| w.write_u8(card))
    }

    fn leave(&mut self, cx: &mut Context<Note>, player: PlayerId) -> Result<(), Error> {
        let name = cx.identity(player).unwrap_or("nobody").to_owned();
        cx.spawn(async { Note::Saved(name) })
    }

    fn message(&mut self, cx: &mut Context<Note>, note: Note) -> Result<(), Error> {
        match note {
            Note::TurnOver(player) => cx.kick(player, &format!("at {}", cx.now())),
            Note::Saved(name) => self.log.push(name),
            Note::Fail => return Err(Error::new(ErrorCode::BadArgument, "as asked")),
        }
        Ok(())
    }

    async fn close(&mut self) -> Result<(), Error> {
        self.log.push("closed".into());
        Ok(())
    }
}

fn table() -> (TestRoom<Table, Note>, PlayerId, PlayerId) {
    let mut test = ready(TestRoom::open(Table::default())).unwrap();
    let (ada, bob) = (test.join_as("ada").unwrap(), test.join_as("bob").unwrap());
    (test, ada, bob)
}

#[test]
fn a_restarted_timer_fires_once_and_on_time() -> Result<(), Error> {
    let (mut test, ada, bob) = table();
    test.send(ada, 1, |w| w.write_u8(7))?;
    test.advance(TURN - ms(1))?;
    test.send(bob, 1, |w| w.write_u8(8))?;
    test.advance(TURN * 2)?;
    assert_eq!(test.received(ada).iter().map(Packet::body).collect::<Vec<_>>(), [[7], [8]]);
    assert!(test.received(ada).is_empty());
    assert_eq!((test.dropped(ada), test.dropped(bob)), (None, Some(Error::new(ErrorCode::Kicked, "at 7199999"))));
    Ok(())
}

#[test]
fn tasks_wait_for_the_test_and_closing_waits_for_them() -> Result<(), Error> {
    let (mut test, ada, _) = table();
    test.leave(ada)?;
    assert!(test.room().log.is_empty());
    ready(test.close())?;
    assert_eq!(test.room().log, ["ada", "bob", "closed"]);
    Ok(())
}

#[test]
fn a_bad_packet_drops_its_sender_and_a_failure_everyone() -> Result<(), Error> {
    let (mut test, ada, bob) = table();
    test.send(ada, 1, |w| w)?;
    assert_eq!(test.message(Note::Fail).unwrap_err().message(), "as asked");
    let codes = [ada, bob].map(|player| test.dropped(player).unwrap().code());
    assert_eq!(codes, [ErrorCode::BadMessage, ErrorCode::RoomFailed]);
    ready(test.close())?;
    assert!(test.room().log.is_empty());
    Ok(())
}

#[test]
fn the_seed_decides_the_deal() {
    let deal = |seed| ready(TestRoom::open_with(Table::default(), TestOptions::new().seed(seed))).unwrap();
    assert_eq!(deal(1).room().deck, deal(1).room().deck);
    assert_ne!(deal(1).room().deck, deal(2).room().deck);
}

#[test]
fn a_player_writes_the_send_header_and_reads_the_other() -> Result<(), Error> {
    struct Shop;
    impl Room for Shop {
        fn packet(&mut self, cx: &mut Context, from: PlayerId, packet: &Packet) -> Result<(), Error> {
            cx.send_with(from, 2, &[("echo", packet.reader().header("seq").unwrap())], |w| w)
        }
    }
    let header = |name, int| HeaderFields::new().field("cmd", Int::U8).field(name, int);
    let format = BinaryFormat::new(header("echo", Int::U32)).send_header(header("seq", Int::U8)).build()?;
    let mut test = ready(TestRoom::open_with(Shop, TestOptions::new().format(format)))?;
    let player = test.join()?;
    test.send_with(player, 1, &[("seq", 77)], |w| w)?;
    assert_eq!(test.received(player)[0].reader().header("echo"), Some(77));
    Ok(())
}

struct Opener(fn(&mut Context) -> Result<(), Error>);

impl Room for Opener {
    async fn open(&mut self, cx: &mut Context) -> Result<(), Error> {
        self.0(cx)
    }
}

#[test]
fn timers_and_tasks_have_limits() {
    let timers = Opener(|cx| {
        (0..100_000).for_each(|name| cx.start_timer(&name.to_string(), Duration::MAX, ()).unwrap());
        cx.start_timer("0", TURN, ()).unwrap();
        cx.start_timer("one more", TURN, ())
    });
    let tasks = Opener(|cx| {
        (0..1024).for_each(|_| cx.spawn(async {}).unwrap());
        cx.spawn(async {})
    });
    for room in [timers, tasks] {
        assert_eq!(ready(TestRoom::open(room)).unwrap_err().code(), ErrorCode::QueueFull);
    }
}

#[test]
fn a_slow_opening_takes_no_time_from_its_timers() {
    let settings = Settings { format: Format::short(), tick_interval: None, broadcast_window: WINDOW };
    let mut core = RoomCore::new(Opener(|cx| cx.start_timer("first", ms(100), ())), settings, [0; 32], ms(5));
    ready(core.open()).unwrap();
    core.start(ms(3000));
    assert_eq!(core.deadline(), Some(ms(3100)));
}
