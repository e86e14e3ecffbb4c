use tickwire_proto::{Error, ErrorCode};

/// Bytes from the operating system, fit for secrets.
pub(crate) fn bytes<const N: usize>() -> Result<[u8; N], Error> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::new(ErrorCode::UpstreamFailed, format!("the system gave no random bytes: {error}")))?;
    Ok(bytes)
}
