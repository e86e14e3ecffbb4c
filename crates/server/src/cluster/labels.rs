//! A room's protocol and meta as text, which the directory's script can search without parsing it: `,f=1a2b,0=01,`.

use data_encoding::HEXLOWER;

use crate::lobby::{Fingerprint, Meta};

/// Follows the labels of a room that strangers may find although it has no player yet.
pub(super) const RESERVED: &str = "reserved,";

/// Empty for a room with no protocol. As a filter, it matches the rooms that have each of its labels.
pub(super) fn write(fingerprint: Option<Fingerprint>, meta: &Meta) -> String {
    let Some(fingerprint) = fingerprint else { return String::new() };
    let values = meta.0.iter().map(|(place, value)| format!("{place}={},", HEXLOWER.encode(value)));
    format!(",f={},{}", HEXLOWER.encode(&fingerprint), values.collect::<String>())
}

pub(super) fn read_meta(labels: &str) -> Meta {
    let entry = |label: &str| {
        let (place, value) = label.split_once('=')?;
        Some((place.parse().ok()?, HEXLOWER.decode(value.as_bytes()).ok()?))
    };
    Meta(labels.split(',').filter_map(entry).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_read_back_as_their_meta() {
        let meta = Meta([(0, vec![1]), (12, b"a,=".to_vec()), (200, vec![])].into());
        let labels = write(Some([0xab; 8]), &meta);
        assert_eq!(labels, ",f=abababababababab,0=01,12=612c3d,200=,");
        assert_eq!(read_meta(&labels), meta);
    }
}
