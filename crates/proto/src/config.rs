use crate::{Format, Result, error};

/// A duration, or a time on the driver's monotonic clock.
pub type Millis = f64;

/// The options that the connection's logic needs, and the one place that holds their defaults.
#[derive(Clone, Debug)]
pub struct Config {
    /// The wire format.
    pub format: Format,
    /// How long an attempt to connect may take.
    pub connect_timeout: Millis,
    /// How many bytes of received packets may wait for the game.
    pub max_inbox: usize,
    /// How many bytes of sent packets may wait for the socket.
    pub max_outbox: usize,
    /// How long a request waits for its reply.
    pub request_timeout: Millis,
    /// How many requests may wait for their replies.
    pub max_requests: usize,
    /// Whether the driver has a transform, through which every packet must pass.
    pub transforms: bool,
}

/// What a queue charges for each packet besides its bytes, so that empty packets count.
pub(crate) const PACKET_OVERHEAD: usize = 32;

impl Default for Config {
    fn default() -> Self {
        Self {
            format: Format::short(),
            connect_timeout: 8000.0,
            max_inbox: 16 << 20,
            max_outbox: 2 << 20,
            request_timeout: 10_000.0,
            max_requests: 1024,
            transforms: false,
        }
    }
}

impl Config {
    pub(crate) fn check(&self) -> Result<()> {
        let must_be_positive = [
            ("connectTimeout", self.connect_timeout),
            ("maxInbox", self.max_inbox as f64),
            ("maxOutbox", self.max_outbox as f64),
            ("requestTimeout", self.request_timeout),
            ("maxRequests", self.max_requests as f64),
        ];
        for (name, value) in must_be_positive {
            if value.is_nan() || value <= 0.0 {
                return Err(error!(BadOption, "{name} must be above 0"));
            }
        }
        Ok(())
    }
}
