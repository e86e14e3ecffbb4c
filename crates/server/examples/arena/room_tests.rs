//! Who hears what, with no sockets.

use std::time::Duration;

use tickwire_server::{Error, Packet, PlayerId, TestRoom};

use crate::{game::Game, protocol::*, room::Arena};

type Test = TestRoom<Arena>;

async fn open() -> Result<Test, Error> {
    TestRoom::open(Arena::new(Game::new(0, Duration::from_secs(90)))).await
}

fn log_in(test: &mut Test, player: PlayerId, is_live: bool) -> Result<(), Error> {
    test.send(player, LOGIN, |w| w.write_utf("Comet").write_bool(is_live))
}

fn enter(test: &mut Test, is_live: bool) -> Result<PlayerId, Error> {
    let player = test.join()?;
    log_in(test, player, is_live).map(|()| player)
}

/// What `listener` has newly heard of presence: whose, and whether they are away.
fn presence(test: &mut Test, listener: PlayerId) -> Result<Vec<(u32, bool)>, Error> {
    let read = |packet: &Packet| {
        let mut r = packet.reader();
        Ok((r.read_u32()?, r.read_bool()?))
    };
    test.received(listener).iter().filter(|packet| packet.cmd().number() == Some(PRESENCE)).map(read).collect()
}

#[tokio::test]
async fn other_live_players_hear_who_is_away_and_back() -> Result<(), Error> {
    let test = &mut open().await?;
    let (absentee, watcher, plain, visitor) =
        (enter(test, true)?, enter(test, true)?, enter(test, false)?, test.join()?);
    test.away(absentee)?;
    let latecomer = enter(test, true)?;
    test.back(absentee)?;
    for player in [watcher, latecomer] {
        assert_eq!(presence(test, player)?, [(absentee.get(), true), (absentee.get(), false)]);
    }
    for player in [absentee, plain, visitor, enter(test, true)?] {
        assert_eq!(presence(test, player)?, []);
    }
    Ok(())
}

#[tokio::test]
async fn an_absence_is_told_only_once_its_player_has_a_ball() -> Result<(), Error> {
    let test = &mut open().await?;
    let (watcher, visitor) = (enter(test, true)?, test.join()?);
    test.away(visitor)?;
    assert_eq!(presence(test, watcher)?, []);
    log_in(test, visitor, true)?;
    assert_eq!(presence(test, watcher)?, [(visitor.get(), true)]);
    Ok(())
}

#[tokio::test]
async fn a_login_with_the_same_key_replaces_the_absent_ball() -> Result<(), Error> {
    let test = &mut open().await?;
    let (old, new) = (test.join()?, test.join()?);
    let log_in =
        |test: &mut Test, player| test.send(player, LOGIN, |w| w.write_utf("Nova").write_bool(true).write_u64(7));
    log_in(test, old)?;
    test.away(old)?;
    log_in(test, new)?;
    let commands: Vec<_> = test.received(new).iter().filter_map(|packet| packet.cmd().number()).collect();
    assert_eq!(commands, [LOGGED_IN, APPEARED]);
    assert!(test.dropped(old).is_some());
    Ok(())
}
