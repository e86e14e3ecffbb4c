//! The arena as a `Room`: logins, steering, and telling everyone what moved.

use std::{collections::BTreeMap, time::Duration};

use glam::Vec2;
use tickwire_server::{Context, Error, Packet, PlayerId, Room, Writer};

use crate::{
    physics::{self, ARENA_RADIUS, BALL_RADIUS, Ball, GOLDEN_ANGLE},
    protocol::*,
};

/// After a stall the world slows down, so that balls do not jump through each other.
const LONGEST_STEP: Duration = Duration::from_millis(100);
/// A ball that has moved less than this is not worth a packet.
const SMALLEST_MOVE: f32 = 0.1;

#[derive(Default)]
pub(crate) struct Arena {
    /// The players who have logged in.
    avatars: BTreeMap<PlayerId, Avatar>,
}

struct Avatar {
    id: PlayerId,
    name: String,
    /// The same on each of one client's sockets.
    key: Option<u64>,
    ball: Ball,
    /// Where the players last heard that the ball is.
    announced: Vec2,
}

impl Avatar {
    fn write_position<'w>(&self, w: &'w mut Writer) -> &'w mut Writer {
        let Vec2 { x, y } = self.announced;
        w.write_u32(self.id.get()).write_f32(x).write_f32(y)
    }

    fn write_appearance<'w>(&self, w: &'w mut Writer) -> &'w mut Writer {
        let hue = (50.0 + self.id.get() as f32 * GOLDEN_ANGLE) % 360.0;
        let w = self.write_position(w);
        w.write_u16(hue as u16).write_utf(&self.name)
    }
}

impl Arena {
    fn log_in(&mut self, cx: &mut Context, id: PlayerId, name: &str, key: Option<u64>) -> Result<(), Error> {
        if let Some(reason) = self.refusal(id, name) {
            return cx.send(id, LOGIN_REFUSED, |w| w.write_utf(&reason));
        }
        if let Some(ghost) = self.avatars.values().find(|a| key.is_some() && a.key == key).map(|a| a.id) {
            self.leave(cx, ghost)?;
            cx.kick(ghost, "logged in again on another connection");
        }
        let ball = Ball::spawn(id.get());
        let avatar = Avatar { id, name: name.to_owned(), key, announced: ball.position, ball };
        self.tell_all(cx, APPEARED, |w| avatar.write_appearance(w))?;
        self.avatars.insert(id, avatar);
        cx.send(id, LOGGED_IN, |w| w.write_u32(id.get()))?;
        (self.avatars.values()).try_for_each(|a| cx.send(id, APPEARED, |w| a.write_appearance(w)))
    }

    fn refusal(&self, id: PlayerId, name: &str) -> Option<String> {
        if self.avatars.contains_key(&id) {
            Some("You are already logged in.".into())
        } else if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
            Some(format!("A name needs 1 to {MAX_NAME_CHARS} characters."))
        } else {
            None
        }
    }

    /// Not a broadcast: a player still on the login screen has no receiver for the world.
    fn tell_all(&self, cx: &mut Context, cmd: i64, fill: impl FnOnce(&mut Writer) -> &mut Writer) -> Result<(), Error> {
        cx.multicast(self.avatars.keys().copied(), cmd, fill)
    }
}

impl Room for Arena {
    fn packet(&mut self, cx: &mut Context, player: PlayerId, packet: &Packet) -> Result<(), Error> {
        let mut r = packet.reader();
        match (packet.cmd().number(), self.avatars.get_mut(&player)) {
            (Some(HELLO), _) => cx.send(player, READY, |w| w.write_f32(ARENA_RADIUS).write_f32(BALL_RADIUS))?,
            (Some(LOGIN), _) => {
                let name = r.read_utf()?;
                let key = (r.bytes_available() > 0).then(|| r.read_u64()).transpose()?;
                self.log_in(cx, player, name.trim(), key)?;
            }
            (Some(STEER), Some(avatar)) => {
                avatar.ball.steer(Vec2::new(r.read_f32()?, r.read_f32()?));
            }
            _ => cx.kick(player, &format!("unexpected command {}", packet.cmd())),
        }
        Ok(())
    }

    fn leave(&mut self, cx: &mut Context, player: PlayerId) -> Result<(), Error> {
        match self.avatars.remove(&player) {
            Some(_) => self.tell_all(cx, VANISHED, |w| w.write_u32(player.get())),
            None => Ok(()),
        }
    }

    fn tick(&mut self, cx: &mut Context, elapsed: Duration) -> Result<(), Error> {
        let mut balls: Vec<_> = self.avatars.values_mut().map(|a| &mut a.ball).collect();
        physics::step(&mut balls, elapsed.min(LONGEST_STEP).as_secs_f32());

        let mut moved = Vec::new();
        for avatar in self.avatars.values_mut() {
            if avatar.announced.distance(avatar.ball.position) >= SMALLEST_MOVE {
                avatar.announced = avatar.ball.position;
                moved.push(avatar.id);
            }
        }
        (moved.iter()).try_for_each(|id| self.tell_all(cx, MOVED, |w| self.avatars[id].write_position(w)))
    }
}
