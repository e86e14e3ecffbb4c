use std::fmt;
use std::rc::Rc;

use super::Client;

/// Undoes a registration or a hold when it is dropped. It does not keep the client alive.
#[must_use = "dropping a guard undoes what it stands for at once; store it, or call `keep`"]
pub struct Guard(Option<Box<dyn FnOnce()>>);

impl Guard {
    pub(super) fn new(client: &Client, undo: impl FnOnce(&Client) + 'static) -> Self {
        let weak = Rc::downgrade(&client.driver);
        Self(Some(Box::new(move || {
            if let Some(driver) = weak.upgrade() {
                undo(&Client { driver });
            }
        })))
    }

    /// Leaves it in place for as long as the client lives.
    pub fn keep(mut self) {
        self.0 = None;
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        if let Some(undo) = self.0.take() {
            undo();
        }
    }
}

impl fmt::Debug for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Guard").finish_non_exhaustive()
    }
}
