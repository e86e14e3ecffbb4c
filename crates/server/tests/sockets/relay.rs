use crate::support::*;

#[tokio::test]
async fn players_hear_who_is_there_who_joins_and_who_leaves() {
    let address = start_relay().await;
    let (mut first, second) = Peer::pair(address).await;
    let mut third = Peer::connect(address, "test/pair").await;
    third.expect(WELCOME, &ids(&[3, 1, 2])).await;
    first.expect(JOINED, &ids(&[3])).await;

    second.leave().await;
    first.expect(LEFT, &ids(&[2])).await;
    drop(third);
    first.expect(LEFT, &ids(&[3])).await;
}

#[tokio::test]
async fn a_packet_reaches_the_others_in_its_room_and_nobody_else() {
    let address = start_relay().await;
    let (mut first, mut second) = Peer::pair(address).await;
    let mut outsider = Peer::join(address, "test/elsewhere").await;

    first.send(0xFEFF, b"hi").await;
    second.expect(0xFEFF, b"\0\0\0\x01hi").await;
    second.send(0, b"").await;
    first.expect(0, &ids(&[2])).await;

    let _neighbour = Peer::join(address, "test/elsewhere").await;
    outsider.expect(JOINED, &ids(&[2])).await;
}

#[tokio::test]
async fn the_servers_commands_cannot_be_forged() {
    for cmd in [WELCOME, LEFT, 0xFFFF] {
        let (mut forger, mut other) = Peer::pair(start_relay().await).await;
        forger.send_message([frame(cmd, b"fake"), frame(7, b"after")].concat()).await;
        forger.expect_close(4008, "BAD_MESSAGE").await;
        other.expect(LEFT, &ids(&[1])).await;
    }
}

#[tokio::test]
async fn a_body_with_no_space_for_the_id_is_refused_at_its_sender() {
    let (mut sender, mut other) = Peer::pair(start_relay().await).await;
    sender.send(1, &[9; 65_527]).await;
    assert_eq!(other.receive().await.1.len(), 65_531);
    sender.send(1, &[9; 65_528]).await;
    sender.expect_close(4007, "PACKET_TOO_LARGE").await;
    other.expect(LEFT, &ids(&[1])).await;
}
