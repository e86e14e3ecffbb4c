//! The cluster's secret. What one node seals with it, only another node can read, and nobody else can forge.

use chacha20poly1305::{
    KeyInit, XChaCha20Poly1305,
    aead::{Aead, Payload},
};
use sha2::{Digest, Sha256};
use tickwire_proto::{Error, ErrorCode};

use crate::random;

const NONCE_BYTES: usize = 24;

/// Players hold sealed addresses, and must not be able to pass one off as a ticket.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Address = 1,
    Ticket = 2,
    Witness = 3,
}

pub(super) struct Seal(XChaCha20Poly1305);

impl Seal {
    pub(super) fn new(secret: &str) -> Self {
        Self(XChaCha20Poly1305::new(&Sha256::digest(secret)))
    }

    /// A random nonce, then the ciphertext and its tag.
    pub(super) fn close(&self, purpose: Purpose, contents: &[u8]) -> Result<Vec<u8>, Error> {
        let nonce = random::bytes::<NONCE_BYTES>()?;
        let sealed = (self.0.encrypt(&nonce.into(), Payload { msg: contents, aad: &[purpose as u8] }))
            .map_err(|_| Error::new(ErrorCode::UpstreamFailed, "too much to seal"))?;
        Ok([&nonce[..], &sealed].concat())
    }

    pub(super) fn open(&self, purpose: Purpose, sealed: &[u8]) -> Option<Vec<u8>> {
        let (nonce, sealed) = sealed.split_first_chunk::<NONCE_BYTES>()?;
        self.0.decrypt(nonce.into(), Payload { msg: sealed, aad: &[purpose as u8] }).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opens_only_untouched_with_the_same_secret_and_purpose() {
        let seal = Seal::new("one");
        let sealed = seal.close(Purpose::Address, b"10.0.0.1:8084").unwrap();
        assert_eq!(seal.open(Purpose::Address, &sealed).unwrap(), b"10.0.0.1:8084");
        assert!(!String::from_utf8_lossy(&sealed).contains("10.0.0.1"));
        assert_eq!(seal.open(Purpose::Ticket, &sealed), None);
        assert_eq!(Seal::new("two").open(Purpose::Address, &sealed), None);
        for at in 0..sealed.len() {
            let mut changed = sealed.clone();
            changed[at] ^= 1;
            assert_eq!(
                (seal.open(Purpose::Address, &changed), seal.open(Purpose::Address, &sealed[..at])),
                (None, None)
            );
        }
    }
}
