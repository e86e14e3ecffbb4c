//! Who may come in, and where they go.

pub(crate) mod gate;
mod origin;
mod visitor;

pub use origin::Origin;
pub(crate) use visitor::Hook;
pub use visitor::Visitor;
