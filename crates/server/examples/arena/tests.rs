//! The rules, in virtual time.

use std::time::Duration;

use serde_json::{Value, from_value};

use crate::{
    game::{Event, Game},
    inputs::Inputs,
    movement::{self, ARENA_RADIUS, BALL_RADIUS, Ball, Steering},
    physics::{position, push_apart, spawn_ball},
};

const TICK: Duration = Duration::from_millis(50);
const ROUND: Duration = Duration::from_secs(90);

fn game_of(names: &[&str]) -> Game {
    let mut game = Game::new(0, ROUND);
    (1..).zip(names).for_each(|(id, name)| game.add(id, name, Some(Inputs::default())));
    game.tick(0.0, TICK);
    game
}

fn inputs(game: &mut Game) -> &mut Inputs {
    game.avatars.get_mut(&1).unwrap().inputs.as_mut().unwrap()
}

/// Puts a ball on a gem, and gives the gem's id.
fn land_on_gem(game: &mut Game, id: i32) -> u32 {
    let (&gem, place) = game.gems.first_key_value().unwrap();
    game.avatars.get_mut(&id).unwrap().ball = [place.x, place.y, 0.0, 0.0];
    gem
}

#[test]
fn movement_matches_the_vectors() {
    let vectors: Vec<Value> =
        serde_json::from_str(include_str!("../../../../tests/vectors/arena-movement.json")).unwrap();
    assert!(!vectors.is_empty());
    for vector in vectors {
        let [mut ball, end] = ["from", "to"].map(|key| from_value::<Ball>(vector[key].clone()).unwrap());
        let steering: Steering = from_value(vector["steering"].clone()).unwrap();
        (0..vector["steps"].as_u64().unwrap()).for_each(|_| movement::step(&mut ball, &steering));
        // serde_json may read a number's last bit wrongly.
        assert!(ball.iter().zip(end).all(|(got, wanted)| (got - wanted).abs() < 1e-9), "{vector}: {ball:?}");
    }
}

#[test]
fn more_inputs_or_longer_steering_gain_nothing() {
    let play = |per_tick, steering| {
        let mut game = game_of(&["Comet"]);
        // Saving up time does not help either.
        (0..20).for_each(|_| _ = game.tick(0.0, TICK));
        for _ in 0..10 {
            (0..per_tick).for_each(|_| inputs(&mut game).push(steering));
            game.tick(0.0, TICK);
        }
        game.avatars[&1].ball[0]
    };
    let honest = play(3, [100, 0]);
    assert!(honest > play(2, [100, 0]));
    assert_eq!(play(4, [100, 0]), honest);
    assert_eq!(play(1000, [100, 0]), honest);
    assert!((play(3, [127, 0]) - honest).abs() < 1e-9);
}

#[test]
fn uneven_ticks_run_three_inputs_each_and_a_burst_is_soon_confirmed() {
    let mut game = game_of(&["Comet"]);
    (0..100).for_each(|_| inputs(&mut game).push([100, 0]));
    let confirmed = [47, 53, 49, 51, 50, 50, 50, 50].map(|millis| {
        game.tick(0.0, Duration::from_millis(millis));
        inputs(&mut game).confirmed()
    });
    assert_eq!(confirmed, [83, 86, 89, 92, 95, 98, 100, 100]);
    assert_eq!(inputs(&mut game).expected(), 101);
}

#[test]
fn a_gem_scores_once_and_is_replaced() {
    let mut game = game_of(&["Comet"]);
    let (count, gem) = (game.gems.len(), land_on_gem(&mut game, 1));
    let events = game.tick(0.0, TICK);
    assert_eq!(events[0], Event::GemTaken { gem, by: 1, score: 1 });
    assert!(matches!(events[1..], [Event::GemAppeared { .. }]));
    assert_eq!(game.tick(0.0, TICK), []);
    assert_eq!(game.gems.len(), count);
}

#[test]
fn a_round_names_all_its_winners_and_clears_the_scores() {
    for (scores, score, winners) in [([2, 5, 1], 5, vec![2]), ([4, 3, 4], 4, vec![1, 3]), ([0, 0, 0], 0, vec![])] {
        let mut game = game_of(&["Comet", "Nova", "Vega"]);
        game.avatars.values_mut().zip(scores).for_each(|(avatar, score)| avatar.score = score);
        assert_eq!(game.tick(89_999.0, Duration::ZERO), []);
        let events = [Event::RoundEnded { score, winners }, Event::RoundBegan { ends_at: 180_000.0 }];
        assert_eq!(game.tick(90_000.0, Duration::ZERO), events);
        assert!(game.avatars.values().all(|avatar| avatar.score == 0));
    }
}

#[test]
fn every_bot_scores_and_stays_inside() {
    let mut game = Game::new(12, ROUND);
    for _ in 0..1200 {
        game.tick(0.0, TICK);
        assert!(game.avatars.values().all(|bot| position(&bot.ball).length() < ARENA_RADIUS - BALL_RADIUS + 0.01));
    }
    assert_eq!(game.avatars.values().filter(|bot| bot.score > 0).count(), 12);
}

#[test]
fn balls_on_one_spot_come_apart() {
    let (mut a, mut b) = (spawn_ball(1), spawn_ball(1));
    push_apart(&mut [&mut a, &mut b]);
    assert!(position(&a).distance(position(&b)) > 2.0 * BALL_RADIUS - 0.01);
}
