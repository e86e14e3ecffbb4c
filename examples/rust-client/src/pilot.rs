//! Prediction: the player's own ball moves at once, a round trip before the server agrees.

use tickwire_netcode::{Error, Field, Predictor, PredictorOptions};

use crate::movement::{Ball, STEP, Steering, step};
use crate::world::Place;

/// The time lost in a longer frame is not made up, since the server would skip such a burst of inputs.
const LONGEST_FRAME: f64 = 250.0;

/// Turns steering into numbered inputs, one for each fixed step, whatever the screen's frame rate.
pub(crate) struct Pilot {
    predictor: Predictor<Ball, Steering>,
    /// Milliseconds that are not yet a whole step.
    spare: f64,
}

impl Pilot {
    pub(crate) fn new([x, y]: Place) -> Result<Self, Error> {
        let fields = [Field::Linear, Field::Linear, Field::Discrete, Field::Discrete];
        Ok(Self { predictor: Predictor::new(&fields, [x, y, 0.0, 0.0], PredictorOptions::default())?, spare: 0.0 })
    }

    /// Runs the inputs of a frame that took `elapsed` milliseconds, and returns them to be sent.
    pub(crate) fn steer(&mut self, steering: Steering, elapsed: f64, now: f64) -> Result<Vec<(u32, Steering)>, Error> {
        let mut inputs = Vec::new();
        self.spare += elapsed.min(LONGEST_FRAME);
        while self.spare >= STEP {
            self.spare -= STEP;
            if steering == [0, 0] && self.predictor.state()[2..] == [0.0, 0.0] {
                continue;
            }
            match self.predictor.input(steering, now - self.spare, step) {
                // The server has long been silent, so the ball waits for it.
                Err(Error::TooManyInputs) => self.spare = 0.0,
                number => inputs.push((number?, steering)),
            }
        }
        Ok(inputs)
    }

    /// Takes the server's word on where input `number` left the ball.
    pub(crate) fn confirm(&mut self, number: u32, ball: Ball, now: f64) -> Result<(), Error> {
        self.predictor.reconcile(number, ball, now, step).map(drop)
    }

    /// Where to draw the ball.
    pub(crate) fn sample(&self, now: f64) -> Result<Place, Error> {
        self.predictor.sample(now).map(|[x, y, ..]| [x, y])
    }
}
