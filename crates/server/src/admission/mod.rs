//! Who may come in, and where they go.

#[cfg(feature = "redis")]
mod clustered;
mod gate;
mod greeting;
mod lobby;
mod origin;
mod proxy;
#[cfg(feature = "host")]
mod saved;
mod visitor;

pub(crate) use gate::{Destination, Gate};
pub use origin::Origin;
pub(crate) use origin::Origins;
#[cfg(feature = "host")]
pub(crate) use origin::names_loopback;
pub(crate) use proxy::Proxies;
pub use proxy::TrustedProxy;
pub(crate) use visitor::Hook;
pub use visitor::Visitor;
