//! Pulls a client's options, in the order of the tables in `js/check-options.ts`.

use std::rc::Rc;

use tickwire_proto::internal::{Backoff, Config, Kind, Pulse};
use tickwire_proto::{
    BinaryFormat, Dispatch, Endian, Flush, Format, Frames, HeaderFields, Int, JsonFormat, LengthCounts, Result,
    Strings, TextFormat,
};

use super::bridge::{make_socket, pull_cmd, pull_number, pull_option, pull_string, pull_text, pull_u32};
use crate::driver::{Endpoint, to_array};

pub(super) fn pull_endpoint(client: u32) -> Endpoint {
    let mut endpoint = Endpoint::default();
    for _ in 0..pull_u32() {
        endpoint.protocols.push(pull_text());
    }
    if pull_u32() != 0 {
        endpoint.factory = Some(Rc::new(move |url, protocols| make_socket(client, url, &to_array(protocols))));
    }
    endpoint
}

pub(super) fn pull_config() -> Result<Config> {
    let mut config = Config::default();
    pull_millis(&mut config.connect_timeout);
    pull_millis(&mut config.request_timeout);
    pull_size(&mut config.max_inbox);
    pull_size(&mut config.max_outbox);
    pull_size(&mut config.max_requests);
    pull_size(&mut config.max_buffered);
    pull_size(&mut config.max_batch);
    config.dispatch = [Dispatch::Immediate, Dispatch::Manual, Dispatch::ManualWhileVisible][pull_u32() as usize];
    config.flush = pull_option().map(|index| [Flush::Immediate, Flush::Microtask, Flush::Manual][index as usize]);
    config.resume = pull_u32() != 0;
    (config.transforms, config.says_goodbye) = (pull_u32() != 0, pull_u32() != 0);
    if pull_u32() != 0 {
        let backoff = config.reconnect.insert(Backoff::default());
        pull_millis(&mut backoff.min_delay);
        pull_millis(&mut backoff.max_delay);
        pull_millis(&mut backoff.stable_after);
        pull_size(&mut backoff.attempts);
    }
    match pull_u32() {
        0 => {}
        1 => config.format = Format::int32le(),
        kind => config.format = pull_format([Kind::Binary, Kind::Json, Kind::Text][kind as usize - 2])?,
    }
    Ok(config)
}

pub(super) fn pull_pulse() -> Pulse {
    let mut pulse = Pulse::new(pull_cmd());
    pull_millis(&mut pulse.interval);
    pull_millis(&mut pulse.timeout);
    pulse
}

#[inline(never)]
fn pull_millis(option: &mut f64) {
    *option = pull_option().unwrap_or(*option);
}

#[inline(never)]
pub(super) fn pull_size(option: &mut usize) {
    *option = pull_option().map_or(*option, |size| size as usize);
}

fn pull_format(kind: Kind) -> Result<Format> {
    let mut max_packet = Format::DEFAULT_MAX_PACKET;
    pull_size(&mut max_packet);
    if kind == Kind::Binary {
        return pull_binary_format().max_packet(max_packet).build();
    }
    let (frames, delimiter) = ([Frames::Binary, Frames::Text][pull_u32() as usize], pull_text());
    if kind == Kind::Text {
        return TextFormat::new().max_packet(max_packet).frames(frames).delimiter(delimiter).build();
    }
    let mut format = JsonFormat::new().max_packet(max_packet).frames(frames).delimiter(delimiter);
    if let Some(key) = pull_string() {
        format = format.key(key);
    }
    if let Some(key) = pull_string() {
        format = format.error_key(key);
    }
    format.build()
}

fn pull_binary_format() -> BinaryFormat {
    let mut format = BinaryFormat::new(pull_header(pull_number()))
        .endian([Endian::Big, Endian::Little][pull_u32() as usize])
        .strings([Strings::U16, Strings::U32, Strings::DotNet, Strings::Java][pull_u32() as usize]);
    if let Some(index) = pull_option() {
        format = format.length_counts([LengthCounts::Packet, LengthCounts::Rest, LengthCounts::Body][index as usize]);
    }
    if let Some(count) = pull_option() {
        format = format.send_header(pull_header(count));
    }
    format
}

fn pull_header(count: f64) -> HeaderFields {
    let mut header = HeaderFields::new();
    for _ in 0..count as u32 {
        let name = pull_text();
        let int = [Int::U8, Int::U16, Int::U24, Int::U32, Int::I8, Int::I16, Int::I32][pull_u32() as usize];
        header = match pull_option() {
            Some(default) => header.field_with_default(&name, int, default as i64),
            None => header.field(&name, int),
        };
    }
    header
}
