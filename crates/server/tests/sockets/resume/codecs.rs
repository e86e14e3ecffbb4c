//! A codec stands above the layer, so its ciphers see each byte once, however often that is sent.

use super::*;
use crate::codecs::{Player, REFUSED_BY_DECODE, Rc4, plain, start_hall};

#[tokio::test]
async fn ciphers_and_kinds_of_message_last_through_cuts() {
    let address = start_hall().await;
    let mut other = Player::join(address).await;
    let (mut resumer, mut up, mut down) = (Resumer::begin(address, ROOM).await, Rc4::default(), Rc4::default());
    for round in 0..3 {
        // The socket breaks in the middle of a packet, and the answer before that counts as lost.
        let (first, second, missed) = (plain(7, &[round; 20]), plain(8, &[round; 20_000]), plain(9, &[round]));
        let stream = up.apply(&[&first[..], &second].concat());
        resumer.write(BINARY, &stream[..first.len() + 3]).await;
        other.expect(&first).await;
        resumer.cut().await;
        other.send(9, &[round]).await;
        other.expect(&missed).await;

        resumer.resume().await;
        assert_eq!(down.apply(&resumer.bytes(first.len() + missed.len()).await), [first, missed].concat());
        resumer.write(BINARY, &stream[stream.len() - second.len() + 3..]).await;
        other.expect(&second).await;
        assert_eq!(down.apply(&resumer.data().await), second);
    }
    resumer.write(TEXT, b"start").await;
    resumer.write(BINARY, &up.apply(&plain(7, b"*"))).await;
    assert_eq!(resumer.numbered().await, Ok((TEXT, b"start".to_vec())));
    assert_eq!(resumer.numbered().await, Ok((BINARY, down.apply(&plain(7, b"*")))));
}

#[tokio::test]
async fn what_the_codec_refuses_ends_the_session_for_good() {
    let address = start_hall().await;
    let mut resumer = Resumer::begin(address, ROOM).await;
    resumer.write(BINARY, &Rc4::default().apply(&plain(REFUSED_BY_DECODE, b""))).await;
    assert_eq!(resumer.rest().await, (Vec::new(), 4008));
    metric(address, "rooms 0").await;
}
