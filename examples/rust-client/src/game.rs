//! The conversation with the arena. `crates/server/examples/arena/protocol.rs` describes each command.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use tickwire::{Client, Reader, Receiver, Result};

const HELLO: u16 = 510;
const READY: u16 = 511;
const LOGIN: u16 = 1201;
const LOGIN_REFUSED: u16 = 1202;
const LOGGED_IN: u16 = 1203;
const MOVED: u16 = 700;
const STEER: u16 = 701;
const APPEARED: u16 = 702;
const VANISHED: u16 = 703;

/// All that the server has said.
#[derive(Default)]
pub(crate) struct World {
    pub(crate) radius: f32,
    pub(crate) ball_radius: f32,
    pub(crate) own_id: Option<i32>,
    pub(crate) balls: BTreeMap<i32, Ball>,
    /// Why the player is not playing.
    pub(crate) problem: Option<String>,
}

pub(crate) struct Ball {
    pub(crate) x: f32,
    pub(crate) y: f32,
    pub(crate) hue: u16,
    pub(crate) name: String,
}

type Shared = Rc<RefCell<World>>;

/// Connects and logs in. The world that it returns follows the server from then on.
pub(crate) fn join(client: &Client, name: String) -> Shared {
    let world = Shared::default();
    client.add_receiver(&login_receiver(&world, name));

    let on_close = Rc::clone(&world);
    let closed = client.on_close(move |_, close| {
        let problem = close.error.as_ref().map_or("the server closed the connection", |error| error.message());
        on_close.replace(World { problem: Some(problem.to_owned()), ..World::default() });
    });
    closed.keep();

    // A failure to connect ends in `on_close` too, and the hello waits for the socket to open.
    client.connect();
    client.send(HELLO, |w| w).expect("an empty packet always fits");
    world
}

/// Sets the direction in which the player's ball rolls.
pub(crate) fn steer(client: &Client, (x, y): (f32, f32)) -> Result<bool> {
    client.send(STEER, |w| w.write_f32(x).write_f32(y))
}

fn login_receiver(world: &Shared, name: String) -> Receiver {
    let playing = world_receiver(world);
    let ready = with_world(world, move |world, client, r| {
        (world.radius, world.ball_radius) = (r.read_f32()?, r.read_f32()?);
        client.send(LOGIN, |w| w.write_utf(&name))
    });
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

fn world_receiver(world: &Shared) -> Receiver {
    let appeared = with_world(world, |world, _, r| {
        let id = r.read_i32()?;
        let ball = Ball { x: r.read_f32()?, y: r.read_f32()?, hue: r.read_u16()?, name: r.read_utf()? };
        Ok(world.balls.insert(id, ball))
    });
    let moved = with_world(world, |world, _, r| {
        if let Some(ball) = world.balls.get_mut(&r.read_i32()?) {
            (ball.x, ball.y) = (r.read_f32()?, r.read_f32()?);
        }
        Ok(())
    });
    let vanished = with_world(world, |world, _, r| Ok(world.balls.remove(&r.read_i32()?)));
    Receiver::new("world").handle(APPEARED, appeared).handle(MOVED, moved).handle(VANISHED, vanished)
}

/// Makes a handler that also gets the world.
fn with_world<T, F>(world: &Shared, handler: F) -> impl Fn(&Client, &mut Reader<'_>) -> Result<T> + use<T, F>
where
    F: Fn(&mut World, &Client, &mut Reader<'_>) -> Result<T>,
{
    let world = Rc::clone(world);
    move |client, reader| handler(&mut world.borrow_mut(), client, reader)
}
