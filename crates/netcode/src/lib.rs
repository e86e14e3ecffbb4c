//! Smooth movement over a slow network: a server [`Clock`], an [`Interpolator`] for remote entities and a
//! [`Predictor`] for the local player.
//!
//! Nothing here reads a socket or a timer. Times are milliseconds; `now` is any steady local clock, such as
//! `performance.now()`.
//!
//! ```
//! use tickwire_netcode::{Field, Predictor, PredictorOptions};
//!
//! let step = |[x]: &mut [f64; 1], push: &f64| *x += push;
//! let mut me = Predictor::new(&[Field::Linear], [0.0], PredictorOptions::default())?;
//! let first = me.input(2.0, 0.0, step)?;
//! me.input(3.0, 0.0, step)?;
//!
//! // The server ran the first input, but a wall stopped it at 1.
//! me.reconcile(first, [1.0], 0.0, step)?;
//! assert_eq!(me.state(), &[4.0]);
//! assert_eq!(me.sample(0.0)?, [5.0]); // What is drawn glides from here to 4.
//! # Ok::<(), tickwire_netcode::Error>(())
//! ```

mod clock;
mod error;
mod input_queue;
mod interpolator;
#[cfg(all(feature = "js", target_arch = "wasm32"))]
mod js;
mod playhead;
mod predictor;
mod state;
mod stride;
mod timeline;
mod window;

pub use clock::Clock;
pub use error::Error;
pub use interpolator::{Interpolator, InterpolatorOptions};
pub use predictor::{Predictor, PredictorOptions};
pub use state::{Field, State};

/// What rooms with a protocol are built on. It changes with any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::input_queue::{Due, InputQueue};
    pub use crate::timeline::{Playback, Timeline};
}
