//! A player's place in the directory's count.

/// A claim on one place in a room, given up on drop.
pub(crate) struct Seat(Option<Box<dyn FnOnce() + Send + Sync>>);

impl Seat {
    pub(super) fn new(give_up: impl FnOnce() + Send + Sync + 'static) -> Self {
        Self(Some(Box::new(give_up)))
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        if let Some(give_up) = self.0.take() {
            give_up();
        }
    }
}
