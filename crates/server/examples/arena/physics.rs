//! What only the server works out: where things appear, and how balls push each other.

use glam::DVec2;

use crate::movement::{ARENA_RADIUS, BALL_RADIUS, Ball};

/// Stepping by this many degrees never comes back near a recent value.
pub(crate) const GOLDEN_ANGLE: f64 = 137.508;

pub(crate) fn position(ball: &Ball) -> DVec2 {
    DVec2::from_slice(ball)
}

/// Places the `nth` arrival on a sunflower spiral, apart from those just before.
pub(crate) fn spawn_ball(nth: u32) -> Ball {
    let turn = f64::from(nth % 50);
    let DVec2 { x, y } = DVec2::from_angle((turn * GOLDEN_ANGLE).to_radians()) * 48.0 * (turn + 4.0).sqrt();
    [x, y, 0.0, 0.0]
}

/// Scatters gems evenly over the floor, each far from the last.
pub(crate) fn spawn_gem(nth: u32) -> DVec2 {
    let turn = f64::from(nth);
    let distance = (turn * std::f64::consts::SQRT_2).fract().sqrt() * (ARENA_RADIUS - 3.0 * BALL_RADIUS);
    DVec2::from_angle((-turn * GOLDEN_ANGLE).to_radians()) * distance
}

/// No client predicts this: it learns of a push from the server, and corrects itself.
pub(crate) fn push_apart(mut balls: &mut [&mut Ball]) {
    while let [ball, others @ ..] = balls {
        for other in others.iter_mut() {
            let between = position(other) - position(ball);
            let overlap = 2.0 * BALL_RADIUS - between.length();
            if overlap > 0.0 {
                let push = between.normalize_or(DVec2::X) * overlap / 2.0;
                shift(ball, -push);
                shift(other, push);
            }
        }
        balls = others;
    }
}

fn shift(ball: &mut Ball, by: DVec2) {
    (position(ball) + by).clamp_length_max(ARENA_RADIUS - BALL_RADIUS).write_to_slice(ball);
}
