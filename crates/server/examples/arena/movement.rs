//! How one input moves a ball. The server runs this, and examples/rust-client predicts with the same file.
//!
//! www/src/movement.ts is the page's copy, and tests/vectors/arena-movement.json holds the two equal. They use only
//! operations that IEEE 754 rounds exactly, so they agree to the last bit.

pub(crate) const ARENA_RADIUS: f64 = 420.0;
pub(crate) const BALL_RADIUS: f64 = 22.0;
/// The time that one input stands for, in milliseconds.
pub(crate) const STEP: f64 = 1000.0 / 60.0;
/// A steering of this length asks for the top speed. A longer one gets no more.
pub(crate) const FULL_STEERING: f64 = 100.0;

/// In units a step.
const TOP_SPEED: f64 = 6.0;
/// The share of the way from its velocity to the wanted one that a ball goes in a step.
const GRIP: f64 = 0.15;
/// A slower ball stops, so that its player can stop sending inputs.
const LEAST_SPEED: f64 = 0.02;

/// x and y, then the velocity along each.
pub(crate) type Ball = [f64; 4];
/// Where the player wants to go, along x and y.
pub(crate) type Steering = [i8; 2];

pub(crate) fn step(ball: &mut Ball, steering: &Steering) {
    let [x, y, vx, vy] = *ball;
    let [sx, sy] = limit(steering.map(|part| f64::from(part) / FULL_STEERING), 1.0);
    let velocity = [vx + (sx * TOP_SPEED - vx) * GRIP, vy + (sy * TOP_SPEED - vy) * GRIP];
    let [vx, vy] = if length(velocity) < LEAST_SPEED { [0.0; 2] } else { velocity };
    let [x, y] = limit([x + vx, y + vy], ARENA_RADIUS - BALL_RADIUS);
    *ball = [x, y, vx, vy];
}

fn length([x, y]: [f64; 2]) -> f64 {
    (x * x + y * y).sqrt()
}

fn limit(vector: [f64; 2], longest: f64) -> [f64; 2] {
    let scale = longest / length(vector).max(longest);
    vector.map(|part| part * scale)
}
