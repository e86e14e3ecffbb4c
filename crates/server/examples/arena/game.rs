//! The rules: balls collect gems, and the most gems win the round. Nothing here knows of packets or reads a clock.

use std::{collections::BTreeMap, time::Duration};

use glam::DVec2;

use crate::{
    bots,
    inputs::Inputs,
    movement::{self, BALL_RADIUS, Ball, STEP},
    physics::{self, GOLDEN_ANGLE, position},
};

const GEMS: usize = 8;
const GEM_RADIUS: f64 = 12.0;
/// After a longer stall the lost time is not made up.
const LONGEST_TICK: Duration = Duration::from_millis(250);

pub(crate) struct Avatar {
    pub(crate) name: String,
    pub(crate) hue: u16,
    pub(crate) score: u16,
    pub(crate) ball: Ball,
    /// A bot has none.
    pub(crate) inputs: Option<Inputs>,
}

/// What the players must be told, other than where the balls are.
#[derive(Debug, PartialEq)]
pub(crate) enum Event {
    GemAppeared { gem: u32, place: DVec2 },
    GemTaken { gem: u32, by: i32, score: u16 },
    RoundBegan { ends_at: f64 },
    RoundEnded { score: u16, winners: Vec<i32> },
}

#[derive(Default)]
pub(crate) struct Game {
    /// Bots have the negative ids.
    pub(crate) avatars: BTreeMap<i32, Avatar>,
    pub(crate) gems: BTreeMap<u32, DVec2>,
    /// On the server's clock; `None` until the first tick.
    pub(crate) round_ends_at: Option<f64>,
    round: Duration,
    arrivals: u32,
    gems_made: u32,
    /// Milliseconds that have passed but have not been stepped through.
    owed: f64,
}

impl Game {
    pub(crate) fn new(bots: usize, round: Duration) -> Self {
        let mut game = Self { round, ..Self::default() };
        for (nth, name) in (1..).zip(bots::NAMES).take(bots) {
            game.add(-nth, name, None);
        }
        game
    }

    pub(crate) fn add(&mut self, id: i32, name: &str, inputs: Option<Inputs>) {
        self.arrivals = self.arrivals.wrapping_add(1);
        let hue = ((50.0 + f64::from(self.arrivals) * GOLDEN_ANGLE) % 360.0) as u16;
        let ball = physics::spawn_ball(self.arrivals);
        self.avatars.insert(id, Avatar { name: name.to_owned(), hue, score: 0, ball, inputs });
    }

    /// Time alone decides how many steps run, and each takes one input from a player: sending more gains nothing.
    pub(crate) fn tick(&mut self, now: f64, elapsed: Duration) -> Vec<Event> {
        let mut events = Vec::new();
        self.owed += elapsed.min(LONGEST_TICK).as_secs_f64() * 1000.0;
        // Rounding to the nearest step gives a tick that is a little early or late the usual number.
        while self.owed > STEP / 2.0 {
            self.owed -= STEP;
            self.move_balls();
            self.collect_gems(&mut events);
        }
        while self.gems.len() < GEMS {
            self.gems_made = self.gems_made.wrapping_add(1);
            let (gem, place) = (self.gems_made, physics::spawn_gem(self.gems_made));
            self.gems.insert(gem, place);
            events.push(Event::GemAppeared { gem, place });
        }
        if self.round_ends_at.take_if(|end| now >= *end).is_some() {
            events.push(self.end_round());
        }
        if self.round_ends_at.is_none() {
            let ends_at = *self.round_ends_at.insert(now + self.round.as_secs_f64() * 1000.0);
            events.push(Event::RoundBegan { ends_at });
        }
        events
    }

    fn move_balls(&mut self) {
        for Avatar { ball, inputs, .. } in self.avatars.values_mut() {
            let steering = match inputs {
                Some(inputs) => inputs.take(),
                None => Some(bots::steer(position(ball), self.gems.values().copied())),
            };
            // Without an input the ball waits: a step that its player did not make would spoil their prediction.
            if let Some(steering) = steering {
                movement::step(ball, &steering);
            }
        }
        physics::push_apart(&mut self.avatars.values_mut().map(|avatar| &mut avatar.ball).collect::<Vec<_>>());
    }

    fn collect_gems(&mut self, events: &mut Vec<Event>) {
        for (&by, avatar) in &mut self.avatars {
            self.gems.retain(|&gem, place| {
                let is_taken = place.distance(position(&avatar.ball)) < BALL_RADIUS + GEM_RADIUS;
                if is_taken {
                    avatar.score += 1;
                    events.push(Event::GemTaken { gem, by, score: avatar.score });
                }
                !is_taken
            });
        }
    }

    fn end_round(&mut self) -> Event {
        let score = self.avatars.values().map(|avatar| avatar.score).max().unwrap_or(0);
        let leaders = self.avatars.iter().filter(|(_, avatar)| score > 0 && avatar.score == score);
        let winners = leaders.map(|(&id, _)| id).collect();
        self.avatars.values_mut().for_each(|avatar| avatar.score = 0);
        Event::RoundEnded { score, winners }
    }
}
