//! A link that is sound, but takes far longer than the silence over one message.

use tickwire_proto::{Format, State};

use super::network::{DOWN, Network, UP};
use super::server::{DATA, Server, long_body};
use crate::harness::{Game, Harness};

#[test]
fn long_messages_cross_it_with_no_reconnect() {
    const COUNT: usize = 6;
    for slow in [&[UP][..], &[DOWN], &[UP, DOWN]] {
        // At 2,000 bytes a second a message takes 30 s. With the longer pause, each is sent as the last is acknowledged.
        for pause in [0.0, 30_500.0] {
            let client = Harness::with(|config| config.resume = true).handling_routed(DATA);
            let mut network = Network::new(client, Server::new(Format::short(), None), 50.0);
            network.client.connect();
            assert!(network.run_until(1000.0, |network| network.client.state() == State::Open));
            slow.iter().for_each(|direction| network.throttle(*direction, 2000.0));
            for number in 0..COUNT {
                assert_eq!(network.client.send(DATA, &long_body(number, 60_000)), Ok(true));
                network.client.microtask();
                network.server.send(DATA, long_body(number, 60_000), false);
                network.run(pause);
            }
            network.run(200_000.0);

            let sent = (0..COUNT).map(|number| long_body(number, 60_000));
            let steps = network.client.game().into_iter().skip(1);
            let received = steps.map(|step| if let Game::Called(_, body) = step { body } else { panic!("{step:?}") });
            assert!(received.eq(sent));
            assert_eq!(network.server.received, Vec::from_iter(0..COUNT));
        }
    }
}

#[test]
fn the_heartbeat_of_the_game_waits_behind_a_long_message() {
    for direction in [UP, DOWN] {
        let client = Harness::with(|config| config.resume = true).handling_routed(DATA).beating(2000.0, 6000.0);
        let mut network = Network::new(client, Server::new(Format::short(), None), 50.0);
        network.client.connect();
        network.run(1000.0);
        network.throttle(direction, 2000.0);
        if direction == UP {
            assert_eq!(network.client.send(DATA, &long_body(1, 60_000)), Ok(true));
            network.client.microtask();
        } else {
            network.server.send(DATA, long_body(1, 60_000), false);
        }
        network.run(40_000.0);

        let (packets, events): (Vec<_>, _) =
            network.client.game().into_iter().partition(|step| matches!(step, Game::Called(..)));
        assert_eq!((events, packets.len() + network.server.received.len()), (vec![Game::Open], 1));
    }
}
