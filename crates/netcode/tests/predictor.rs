//! The local player against a simulated server.

use std::collections::VecDeque;

use tickwire_netcode::{Error, Field, Predictor, PredictorOptions};

fn step([x]: &mut [f64; 1], push: &f64) {
    *x = (*x + push).clamp(-500.0, 500.0);
}

fn player() -> Predictor<[f64; 1], f64> {
    let mut options = PredictorOptions::default();
    (options.teleport_distance, options.max_pending) = (100.0, 64);
    Predictor::new(&[Field::Linear], [0.0], options).unwrap()
}

#[test]
fn corrections_never_show_as_jumps_and_end_on_the_servers_state() {
    for seed in 0..200 {
        let (mut rng, mut me, mut server) = (fastrand::Rng::with_seed(seed), player(), [0.0]);
        let mut replies = VecDeque::new();
        for frame in 0..600 {
            let now = f64::from(frame) * 16.0;
            if frame < 500 {
                let push = rng.f64() * 10.0 - 5.0;
                let number = me.input(push, now, step).unwrap();
                step(&mut server, &push);
                server[0] += if rng.u8(..20) == 0 { 20.0 } else { 0.0 };
                replies.push_back((frame + rng.u32(14..24), number, server));
            }
            while let Some(&(_, number, state)) = replies.front().filter(|reply| reply.0 <= frame) {
                let before = me.sample(now).unwrap()[0];
                assert!(me.reconcile(number, state, now, step).unwrap());
                assert!((me.sample(now).unwrap()[0] - before).abs() < 1e-9, "seed {seed}");
                replies.pop_front();
            }
        }
        assert_eq!((me.sample(9600.0).unwrap(), me.pending()), (server, 0));
    }
}

#[test]
fn a_small_correction_fades_and_a_large_one_snaps() {
    let mut me = player();
    me.reconcile(0, [40.0], 0.0, step).unwrap();
    assert_eq!([0.0, 100.0, 200.0].map(|now| me.sample(now).unwrap()[0]), [0.0, 30.0, 40.0]);
    me.reconcile(0, [400.0], 300.0, step).unwrap();
    assert_eq!(me.sample(300.0), Ok([400.0]));
}

#[test]
fn a_refused_call_changes_nothing() {
    let mut me = player();
    assert!(matches!(me.input(f64::NAN, 0.0, step), Err(Error::BadNumber(_))));
    for number in 1..=64 {
        assert_eq!(me.input(1.0, 0.0, step), Ok(number));
    }
    assert_eq!(me.input(1.0, 0.0, step), Err(Error::TooManyInputs));
    assert!(matches!(me.reconcile(65, [0.0], 0.0, step), Err(Error::BadArgument(_))));
    assert_eq!(me.reconcile(10, [10.0], 0.0, step), Ok(true));
    assert_eq!(me.reconcile(9, [0.0], 0.0, step), Ok(false));
    assert_eq!((me.state(), me.pending()), (&[64.0], 54));
}

#[test]
fn the_player_moves_in_every_frame_whatever_the_screens_rate() {
    for hz in [30.0, 60.0, 75.0, 144.0, 240.0] {
        let (mut me, mut steps, mut drawn) = (player(), 0, Vec::new());
        for now in (0..4 * hz as u32).map(|frame| f64::from(frame) * 1000.0 / hz) {
            while f64::from(steps) * 1000.0 / 60.0 <= now + 1e-6 {
                steps = me.input(1.0, now, step).unwrap();
                me.reconcile(steps, [steps.into()], now, step).unwrap();
            }
            drawn.push(me.sample(now).unwrap()[0]);
            assert!(f64::from(steps) - drawn[drawn.len() - 1] < 3.0, "at {hz} Hz");
        }
        let speeds: Vec<_> = drawn[hz as usize..].windows(2).map(|pair| (pair[1] - pair[0]) * hz / 60.0).collect();
        assert!(speeds.iter().all(|speed| (0.6..1.4).contains(speed)), "at {hz} Hz: {speeds:?}");
    }
}
