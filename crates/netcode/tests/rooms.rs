//! A room's input queue, and the timeline that a page plays and a room rewinds.

use tickwire_netcode::internal::{Due, InputQueue, Playback, Timeline};

const STEP: f64 = 1000.0 / 60.0;

/// What each of 1,200 steps did, and how many inputs were left after it. Inputs leave every `spacing` ms.
fn run(spacing: f64, mut latency: impl FnMut(f64) -> f64) -> Vec<(Due, usize)> {
    let mut arrival = 0.0_f64;
    let mut arrivals = (0..).map(|n| f64::from(n) * spacing).map(|sent| {
        arrival = arrival.max(sent + latency(sent));
        arrival
    });
    let (mut queue, mut next, mut waiting) = (InputQueue::new(STEP), arrivals.next(), 0);
    let step = |now: f64| {
        let mut overflow = 0;
        while next.is_some_and(|arrival| arrival <= now) {
            (overflow, waiting, next) = (overflow + usize::from(queue.push()), waiting + 1, arrivals.next());
        }
        let Due { dropped, run } = queue.step(0);
        waiting -= overflow + dropped + run;
        (Due { dropped: dropped + overflow, run }, waiting)
    };
    (0..1200).map(|n| f64::from(n) * STEP).map(step).collect()
}

fn total(steps: &[(Due, usize)], of: fn(&Due) -> usize) -> usize {
    steps.iter().map(|(due, _)| of(due)).sum()
}

#[test]
fn jitter_is_evened_out_with_nothing_dropped() {
    for seed in 0..100 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let steps = run(STEP, |_| 75.0 + 40.0 * (rng.f64() * 2.0 - 1.0));
        assert_eq!(total(&steps, |due| due.dropped), 0, "seed {seed}");
        assert!(steps[60..].iter().filter(|(due, _)| due.run != 1).count() <= 6, "seed {seed}");
        assert!(steps.iter().all(|&(_, waiting)| waiting <= 7), "seed {seed}");
    }
}

#[test]
fn no_client_runs_faster_than_the_rate_or_builds_up_delay() {
    for spacing in [STEP * 0.99, STEP / 2.0, 0.1] {
        let steps = run(spacing, |_| 50.0);
        assert!((1195..=1230).contains(&total(&steps, |due| due.run)), "{spacing}");
        assert!(steps.iter().all(|&(_, waiting)| waiting <= 30));
    }
    assert!(run(STEP * 0.96, |_| 50.0)[1199].1 <= 7);
}

#[test]
fn a_late_start_or_a_slightly_fast_clock_loses_nothing() {
    for steps in [run(STEP, |sent| if sent == 0.0 { 350.0 } else { 50.0 }), run(STEP * 0.999, |_| 50.0)] {
        assert_eq!(total(&steps, |due| due.dropped), 0);
    }
}

#[test]
fn half_a_second_is_caught_up_and_what_is_older_is_dropped() {
    for (outage, dropped) in [(450.0, 0..1), (2000.0, 88..93)] {
        let steps = run(STEP, |sent| if (5000.0..5000.0 + STEP).contains(&sent) { 50.0 + outage } else { 50.0 });
        assert!(dropped.contains(&total(&steps, |due| due.dropped)), "{outage}");
        assert!(steps.iter().all(|(due, _)| due.run <= 2) && steps[700].1 <= 1, "{outage}");
    }
}

#[test]
fn things_rest_until_a_frames_span_begins_and_never_pass_the_last_frame() {
    let mut timeline = Timeline::default();
    assert_eq!([0.0, 50.0, 50.0, 1000.0].map(|time| timeline.push(time, 50.0)), [0.0, 1.0, 1.0, 2.0]);
    let places = [-9.0, 25.0, 50.0, 950.0, 975.0, 1000.0, 9e9].map(|time| timeline.locate(time));
    assert_eq!(places, [0.0, 0.5, 1.0, 1.0, 1.5, 2.0, 2.0]);
    assert_eq!([0.0, 975.0, f64::NAN].map(|claim| timeline.rewind(claim, 1460.0, 500.0)), [1.2, 1.5, 1.2]);
    timeline.forget_before(999.0);
    assert_eq!((timeline.first(), timeline.locate(0.0), timeline.locate(975.0)), (1.0, 1.0, 1.5));
}

#[test]
fn a_hidden_tab_keeps_a_bounded_number_of_frames() {
    let mut playback = Playback::new(0.0);
    let last = (1..=1200).map(|tick| f64::from(tick) * 50.0).fold(0.0, |_, time| playback.push(time, 50.0, time));
    assert!(last - playback.timeline().first() <= 31.0);
    assert_eq!(playback.advance(60_000.0), 59_940.0);
}
