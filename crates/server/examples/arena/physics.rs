//! Balls that roll, push each other and stay inside a circle.

use glam::Vec2;

pub(crate) const ARENA_RADIUS: f32 = 420.0;
pub(crate) const BALL_RADIUS: f32 = 22.0;

/// In units a second.
const TOP_SPEED: f32 = 380.0;
/// How fast the velocity follows the steering, per second.
const GRIP: f32 = 9.0;
/// Stepping by this many degrees never comes back near a recent value.
pub(crate) const GOLDEN_ANGLE: f32 = 137.508;

pub(crate) struct Ball {
    pub(crate) position: Vec2,
    velocity: Vec2,
    steering: Vec2,
}

impl Ball {
    /// Places the `nth` arrival on a sunflower spiral, apart from those just before.
    pub(crate) fn spawn(nth: u32) -> Self {
        let turn = (nth % 50) as f32;
        let distance = 48.0 * (turn + 4.0).sqrt();
        Self {
            position: Vec2::from_angle((turn * GOLDEN_ANGLE).to_radians()) * distance,
            velocity: Vec2::ZERO,
            steering: Vec2::ZERO,
        }
    }

    /// A client cannot go faster by asking, and one NaN would spread to every ball it touched.
    pub(crate) fn steer(&mut self, direction: Vec2) {
        self.steering = direction.normalize_or_zero() * direction.length().min(1.0);
    }
}

/// Advances all the balls by `seconds`.
pub(crate) fn step(balls: &mut [&mut Ball], seconds: f32) {
    let grip = 1.0 - (-GRIP * seconds).exp();
    for ball in balls.iter_mut() {
        ball.velocity = ball.velocity.lerp(ball.steering * TOP_SPEED, grip);
        ball.position += ball.velocity * seconds;
    }
    let mut rest = &mut *balls;
    while let [ball, others @ ..] = rest {
        others.iter_mut().for_each(|other| push_apart(ball, other));
        rest = others;
    }
    for ball in balls {
        ball.position = ball.position.clamp_length_max(ARENA_RADIUS - BALL_RADIUS);
    }
}

fn push_apart(a: &mut Ball, b: &mut Ball) {
    let between = b.position - a.position;
    let overlap = 2.0 * BALL_RADIUS - between.length();
    if overlap > 0.0 {
        let push = between.normalize_or(Vec2::X) * overlap / 2.0;
        a.position -= push;
        b.position += push;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_steering_breaks_the_speed_limit_or_the_wall() {
        for x in [1.0, -1e9, f32::MAX, f32::INFINITY, f32::NAN] {
            let mut ball = Ball::spawn(1);
            ball.steer(Vec2::new(x, 1.0));
            for _ in 0..100 {
                step(&mut [&mut ball], 0.05);
                assert!(ball.velocity.length() <= TOP_SPEED + 0.01, "{x}");
                assert!(ball.position.length() <= ARENA_RADIUS - BALL_RADIUS + 0.01);
            }
        }
    }

    #[test]
    fn balls_on_one_spot_come_apart() {
        let (mut a, mut b) = (Ball::spawn(1), Ball::spawn(1));
        step(&mut [&mut a, &mut b], 0.05);
        assert!(a.position.distance(b.position) > 2.0 * BALL_RADIUS - 0.01);
    }
}
