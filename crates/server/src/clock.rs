use std::{
    sync::LazyLock,
    time::{Instant, SystemTime},
};

/// The server's clock: milliseconds since 1970 as of its first reading, and steady from then on, so that an
/// adjustment of the system's time cannot make players jump.
pub(crate) fn now() -> f64 {
    static ORIGIN: LazyLock<(Instant, f64)> = LazyLock::new(|| {
        let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        (Instant::now(), since_1970.as_secs_f64() * 1000.0)
    });
    ORIGIN.1 + ORIGIN.0.elapsed().as_secs_f64() * 1000.0
}
