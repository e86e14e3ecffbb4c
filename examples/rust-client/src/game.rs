//! The conversation with the arena. `crates/server/examples/arena/protocol.rs` describes each command.

use std::cell::RefCell;
use std::rc::Rc;

use tickwire::{Client, Error, ErrorCode, Reader, Receiver, Result};
use web_sys::Performance;

use crate::movement::Steering;
use crate::world::{Ball, Place, World};

const HELLO: u16 = 510;
const READY: u16 = 511;
const LOGIN: u16 = 1201;
const LOGIN_REFUSED: u16 = 1202;
const LOGGED_IN: u16 = 1203;
const SNAPSHOT: u16 = 700;
const INPUT: u16 = 701;
const APPEARED: u16 = 702;
const VANISHED: u16 = 703;
const CONFIRMED: u16 = 704;
const GEM_APPEARED: u16 = 705;
const GEM_TAKEN: u16 = 706;
const ROUND_BEGAN: u16 = 707;
const ROUND_ENDED: u16 = 708;
const PRESENCE: u16 = 709;

/// Asks at login for the whole game, and not only for who appears and vanishes.
const LIVE: bool = true;

type Shared = Rc<RefCell<World>>;

/// Connects and logs in. The world that it returns follows the server from then on.
pub(crate) fn join(client: &Client, name: String, clock: &Performance) -> Shared {
    let world = Shared::default();
    client.add_receiver(&login_receiver(&world, name, world_receiver(&world, clock)));

    let on_close = Rc::clone(&world);
    let closed = client.on_close(move |_, close| {
        let problem = close.error.as_ref().map_or("the server closed the connection", |error| error.message());
        on_close.take();
        on_close.borrow_mut().problem = Some(problem.to_owned());
    });
    closed.keep();

    // A failure to connect ends in `on_close` too, and the hello waits for the socket to open.
    client.connect();
    client.send(HELLO, |w| w).expect("an empty packet always fits");
    world
}

pub(crate) fn send_input(client: &Client, number: u32, [x, y]: Steering) -> Result<bool> {
    client.send(INPUT, |w| w.write_u32(number).write_i8(x).write_i8(y))
}

fn login_receiver(world: &Shared, name: String, playing: Receiver) -> Receiver {
    let ready = with_world(world, move |_, client, _| client.send(LOGIN, |w| w.write_utf(&name).write_bool(LIVE)));
    let refused = with_world(world, |world, _, r| Ok(world.problem.replace(r.read_utf()?)));
    let logged_in = with_world(world, move |world, client, r| {
        world.own_id = Some(r.read_i32()?);
        // The swap holds from the next packet, which is already one of the world's.
        for login in client.receivers() {
            client.remove_receiver(&login);
        }
        client.add_receiver(&playing);
        Ok(())
    });
    Receiver::new("login").handle(READY, ready).handle(LOGIN_REFUSED, refused).handle(LOGGED_IN, logged_in)
}

fn world_receiver(world: &Shared, clock: &Performance) -> Receiver {
    let appeared = with_world(world, |world, _, r| {
        let id = r.read_i32()?;
        let (shown, hue, name, score) = (read_place(r)?, r.read_u16()?, r.read_utf()?, r.read_u16()?);
        let ball = Ball { shown, hue, name, score, is_away: false };
        world.add(id, ball).map_err(bad_message)
    });
    let vanished = with_world(world, |world, _, r| r.read_i32().map(|id| world.remove(id)));
    let presence = with_world(world, |world, _, r| {
        if let Some(ball) = world.balls.get_mut(&r.read_i32()?) {
            ball.is_away = r.read_bool()?;
        }
        Ok(())
    });
    let snapshot = with_time(world, clock, |world, now, r| {
        let time = r.read_f64()?;
        for _ in 0..r.read_u16()? {
            world.past.push(r.read_i32()?, time, read_place(r)?, now).map_err(bad_message)?;
        }
        Ok(())
    });
    let confirmed = with_time(world, clock, |world, now, r| {
        let (number, ball) = (r.read_u32()?, [r.read_f64()?, r.read_f64()?, r.read_f64()?, r.read_f64()?]);
        world.pilot.as_mut().map_or(Ok(()), |pilot| pilot.confirm(number, ball, now).map_err(bad_message))
    });
    let gem_appeared = with_world(world, |world, _, r| Ok(world.gems.insert(r.read_u32()?, read_place(r)?)));
    let gem_taken = with_world(world, |world, _, r| {
        let _time = r.read_f64()?;
        world.gems.remove(&r.read_u32()?);
        if let Some(taker) = world.balls.get_mut(&r.read_i32()?) {
            taker.score = r.read_u16()?;
        }
        Ok(())
    });
    // This client shows no countdown.
    let round_began = with_world(world, |_, _, _| Ok(()));
    let round_ended = with_world(world, |world, _, r| {
        let _score = r.read_u16()?;
        let winners: Vec<_> = (0..r.read_u16()?).map(|_| r.read_i32()).collect::<Result<_>>()?;
        world.end_round(&winners);
        Ok(())
    });
    Receiver::new("world")
        .handle(APPEARED, appeared)
        .handle(VANISHED, vanished)
        .handle(PRESENCE, presence)
        .handle(SNAPSHOT, snapshot)
        .handle(CONFIRMED, confirmed)
        .handle(GEM_APPEARED, gem_appeared)
        .handle(GEM_TAKEN, gem_taken)
        .handle(ROUND_BEGAN, round_began)
        .handle(ROUND_ENDED, round_ended)
}

fn read_place(r: &mut Reader<'_>) -> Result<Place> {
    Ok([r.read_f32()?.into(), r.read_f32()?.into()])
}

/// The netcode refuses only what a faulty server sent, such as NaN.
fn bad_message(cause: tickwire_netcode::Error) -> Error {
    Error::new(ErrorCode::BadMessage, cause.to_string())
}

/// Makes a handler that gets the world and the packet's time of arrival.
fn with_time(
    world: &Shared,
    clock: &Performance,
    handler: fn(&mut World, f64, &mut Reader<'_>) -> Result<()>,
) -> impl Fn(&Client, &mut Reader<'_>) -> Result<()> + use<> {
    let clock = clock.clone();
    with_world(world, move |world, _, reader| handler(world, clock.now(), reader))
}

/// Makes a handler that also gets the world.
fn with_world<T, F>(world: &Shared, handler: F) -> impl Fn(&Client, &mut Reader<'_>) -> Result<T> + use<T, F>
where
    F: Fn(&mut World, &Client, &mut Reader<'_>) -> Result<T>,
{
    let world = Rc::clone(world);
    move |client, reader| handler(&mut world.borrow_mut(), client, reader)
}
