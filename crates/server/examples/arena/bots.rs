//! Company for a lone visitor.

use glam::DVec2;

use crate::movement::{FULL_STEERING, Steering};

pub(crate) const NAMES: [&str; 12] =
    ["Vega", "Orion", "Lyra", "Sirius", "Altair", "Rigel", "Mira", "Castor", "Pollux", "Deneb", "Spica", "Antares"];

/// Slow enough to be beaten.
const EAGERNESS: f64 = 0.4;

/// Heads for the nearest gem.
pub(crate) fn steer(from: DVec2, gems: impl Iterator<Item = DVec2>) -> Steering {
    let way = gems.map(|gem| gem - from).min_by(|a, b| a.length().total_cmp(&b.length()));
    (way.unwrap_or_default().normalize_or_zero() * EAGERNESS * FULL_STEERING).to_array().map(|part| part as i8)
}
