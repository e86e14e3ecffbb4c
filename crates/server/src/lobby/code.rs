//! The short codes by which friends find a room.

use parking_lot::Mutex;
use rand::{SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha12Rng;

/// With no vowels a code spells no word. Of those that look or sound alike, such as 5 and S, at most one is here.
const ALPHABET: &[u8] = b"CFHJKLMPQRWXY34679";
const LENGTH: usize = 6;

/// A source of codes, of which earlier ones tell nothing about the next.
pub(crate) struct Codes(Mutex<ChaCha12Rng>);

impl Codes {
    pub(crate) fn new(seed: [u8; 32]) -> Self {
        Self(Mutex::new(ChaCha12Rng::from_seed(seed)))
    }

    pub(crate) fn next(&self) -> String {
        let random = &mut *self.0.lock();
        (0..LENGTH).filter_map(|_| ALPHABET.choose(random)).map(|&letter| char::from(letter)).collect()
    }
}

/// The code that someone meant by `typed`. What cannot be a code is a name that a game chose, and stays as it is.
pub(super) fn normalize(typed: &str) -> String {
    let letters = typed.chars().filter(|&letter| !letter.is_whitespace() && letter != '-');
    let code: String = letters.map(|letter| letter.to_ascii_uppercase()).collect();
    let is_code = code.len() == LENGTH && code.bytes().all(|letter| ALPHABET.contains(&letter));
    if is_code { code } else { typed.to_owned() }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn a_code_may_be_typed_loosely_and_a_name_is_exact() {
        for typed in ["KF7M3X", "kf7m3x", " kf7 m3x\n", "KF7-M3X", "k f 7\u{a0}m 3 x"] {
            assert_eq!(normalize(typed), "KF7M3X");
        }
        for name in ["forest", "Red Keep", "eu-1", "kf7m3", ""] {
            assert_eq!(normalize(name), name);
        }
    }

    #[test]
    fn codes_use_the_whole_alphabet_in_every_place() {
        let codes = Codes::new([1; 32]);
        let made: Vec<_> = (0..500).map(|_| codes.next()).collect();
        assert!(made.iter().all(|code| normalize(&code.to_lowercase()) == *code));
        let seen: HashSet<_> = made.iter().flat_map(|code| code.bytes().enumerate()).collect();
        assert_eq!(seen.len(), LENGTH * ALPHABET.len());
    }
}
