//! The arena as a `Room`: logins and inputs go into the game, and what happens there goes out.

use std::{collections::BTreeMap, time::Duration};

use tickwire_server::{Context, Error, Packet, PlayerId, Reader, Room, Writer};

use crate::{
    game::{Event, Game},
    inputs::Inputs,
    movement::{ARENA_RADIUS, BALL_RADIUS, Ball},
    protocol::*,
};

pub(crate) struct Arena {
    game: Game,
    /// The players who have logged in.
    members: BTreeMap<PlayerId, Member>,
}

struct Member {
    /// Whether they hear more than who appears and vanishes.
    is_live: bool,
    /// The same on each of one client's sockets.
    key: Option<u64>,
    /// What the last "confirmed" said.
    told: Option<(u32, Ball)>,
}

fn ball_id(player: PlayerId) -> i32 {
    player.get().cast_signed()
}

fn write_place(w: &mut Writer, x: f64, y: f64) -> &mut Writer {
    w.write_f32(x as f32).write_f32(y as f32)
}

fn announce(cx: &mut Context, to: &[PlayerId], event: &Event) -> Result<(), Error> {
    let (to, now) = (to.iter().copied(), cx.now());
    match event {
        Event::GemAppeared { gem, place } => {
            cx.multicast(to, GEM_APPEARED, |w| write_place(w.write_u32(*gem), place.x, place.y))
        }
        Event::GemTaken { gem, by, score } => {
            cx.multicast(to, GEM_TAKEN, |w| w.write_f64(now).write_u32(*gem).write_i32(*by).write_u16(*score))
        }
        Event::RoundBegan { ends_at } => cx.multicast(to, ROUND_BEGAN, |w| w.write_f64(*ends_at)),
        Event::RoundEnded { score, winners } => cx.multicast(to, ROUND_ENDED, |w| {
            winners.iter().copied().fold(w.write_u16(*score).write_u16(winners.len() as u16), Writer::write_i32)
        }),
    }
}

fn send_presence(cx: &mut Context, to: &[PlayerId], player: PlayerId) -> Result<(), Error> {
    let (others, is_away) = (to.iter().copied().filter(|&other| other != player), cx.is_away(player));
    cx.multicast(others, PRESENCE, |w| w.write_i32(ball_id(player)).write_bool(is_away))
}

impl Arena {
    pub(crate) fn new(game: Game) -> Self {
        Self { game, members: BTreeMap::new() }
    }

    /// Not the whole room: a player still on the login screen has no receiver for the world.
    fn audience(&self) -> Vec<PlayerId> {
        self.members.keys().copied().collect()
    }

    fn live_audience(&self) -> Vec<PlayerId> {
        self.members.iter().filter(|(_, member)| member.is_live).map(|(&player, _)| player).collect()
    }

    fn announce_presence(&self, cx: &mut Context, player: PlayerId) -> Result<(), Error> {
        if self.members.contains_key(&player) { send_presence(cx, &self.live_audience(), player) } else { Ok(()) }
    }

    fn log_in(&mut self, cx: &mut Context, player: PlayerId, name: &str, newcomer: Member) -> Result<(), Error> {
        let Member { is_live, key, .. } = newcomer;
        if let Some(reason) = self.refusal(player, name) {
            return cx.send(player, LOGIN_REFUSED, |w| w.write_utf(&reason));
        }
        if let Some((&ghost, _)) = self.members.iter().find(|(_, member)| key.is_some() && member.key == key) {
            self.leave(cx, ghost)?;
            cx.kick(ghost, "logged in again on another connection");
        }
        self.game.add(ball_id(player), name, Some(Inputs::default()));
        self.introduce(cx, &self.audience(), ball_id(player))?;
        self.members.insert(player, newcomer);
        // A login can wait in a queue for longer than its link lasts.
        if cx.is_away(player) {
            self.announce_presence(cx, player)?;
        }

        cx.send(player, LOGGED_IN, |w| w.write_i32(ball_id(player)))?;
        self.game.avatars.keys().try_for_each(|&id| self.introduce(cx, &[player], id))?;
        if is_live { self.catch_up(cx, player) } else { Ok(()) }
    }

    /// Tells a newcomer what the others heard as it happened.
    fn catch_up(&self, cx: &mut Context, player: PlayerId) -> Result<(), Error> {
        for &member in self.members.keys() {
            if cx.is_away(member) {
                send_presence(cx, &[player], member)?;
            }
        }
        let gems = self.game.gems.iter().map(|(&gem, &place)| Event::GemAppeared { gem, place });
        let round = self.game.round_ends_at.map(|ends_at| Event::RoundBegan { ends_at });
        round.into_iter().chain(gems).try_for_each(|event| announce(cx, &[player], &event))
    }

    fn refusal(&self, player: PlayerId, name: &str) -> Option<String> {
        if self.members.contains_key(&player) {
            Some("You are already logged in.".into())
        } else if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
            Some(format!("A name needs 1 to {MAX_NAME_CHARS} characters."))
        } else {
            None
        }
    }

    fn introduce(&self, cx: &mut Context, to: &[PlayerId], id: i32) -> Result<(), Error> {
        let avatar = &self.game.avatars[&id];
        cx.multicast(to.iter().copied(), APPEARED, |w| {
            let w = write_place(w.write_i32(id), avatar.ball[0], avatar.ball[1]);
            w.write_u16(avatar.hue).write_utf(&avatar.name).write_u16(avatar.score)
        })
    }

    fn send_snapshot(&self, cx: &mut Context, to: &[PlayerId]) -> Result<(), Error> {
        let (now, avatars) = (cx.now(), &self.game.avatars);
        cx.multicast(to.iter().copied(), SNAPSHOT, |w| {
            let w = w.write_f64(now).write_u16(avatars.len() as u16);
            avatars.iter().fold(w, |w, (&id, avatar)| write_place(w.write_i32(id), avatar.ball[0], avatar.ball[1]))
        })
    }

    fn confirm_inputs(&mut self, cx: &mut Context) -> Result<(), Error> {
        for (&player, member) in self.members.iter_mut().filter(|(_, member)| member.is_live) {
            let avatar = &self.game.avatars[&ball_id(player)];
            let news = (avatar.inputs.as_ref().map_or(0, Inputs::confirmed), avatar.ball);
            if member.told.replace(news) != Some(news) {
                cx.send(player, CONFIRMED, |w| news.1.into_iter().fold(w.write_u32(news.0), Writer::write_f64))?;
            }
        }
        Ok(())
    }
}

fn queue_input(cx: &mut Context, player: PlayerId, inputs: &mut Inputs, r: &mut Reader<'_>) -> Result<(), Error> {
    let (number, steering) = (r.read_u32()?, [r.read_i8()?, r.read_i8()?]);
    match inputs.expected() {
        expected if expected == number => inputs.push(steering),
        expected => cx.kick(player, &format!("expected input {expected}, not {number}")),
    }
    Ok(())
}

impl Room for Arena {
    fn packet(&mut self, cx: &mut Context, player: PlayerId, packet: &Packet) -> Result<(), Error> {
        let mut r = packet.reader();
        let inputs = self.game.avatars.get_mut(&ball_id(player)).and_then(|avatar| avatar.inputs.as_mut());
        match (packet.cmd().number(), inputs) {
            (Some(HELLO), _) => {
                cx.send(player, READY, |w| w.write_f32(ARENA_RADIUS as f32).write_f32(BALL_RADIUS as f32))?;
            }
            (Some(LOGIN), _) => {
                let name = r.read_utf()?;
                let is_live = r.bytes_available() > 0 && r.read_bool()?;
                let key = (r.bytes_available() > 0).then(|| r.read_u64()).transpose()?;
                self.log_in(cx, player, name.trim(), Member { is_live, key, told: None })?;
            }
            (Some(INPUT), Some(inputs)) => queue_input(cx, player, inputs, &mut r)?,
            _ => cx.kick(player, &format!("unexpected command {}", packet.cmd())),
        }
        Ok(())
    }

    fn away(&mut self, cx: &mut Context, player: PlayerId) -> Result<(), Error> {
        self.announce_presence(cx, player)
    }

    fn back(&mut self, cx: &mut Context, player: PlayerId) -> Result<(), Error> {
        self.announce_presence(cx, player)
    }

    fn leave(&mut self, cx: &mut Context, player: PlayerId) -> Result<(), Error> {
        if self.members.remove(&player).is_none() {
            return Ok(());
        }
        self.game.avatars.remove(&ball_id(player));
        cx.multicast(self.audience(), VANISHED, |w| w.write_i32(ball_id(player)))
    }

    fn tick(&mut self, cx: &mut Context, elapsed: Duration) -> Result<(), Error> {
        let audience = self.live_audience();
        self.game.tick(cx.now(), elapsed).iter().try_for_each(|event| announce(cx, &audience, event))?;
        self.send_snapshot(cx, &audience)?;
        self.confirm_inputs(cx)
    }
}
