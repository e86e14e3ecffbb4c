//! The arrow keys and WASD, as a direction.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use gloo_events::EventListener;
use wasm_bindgen::JsCast;
use web_sys::{KeyboardEvent, Window};

use crate::movement::{FULL_STEERING, Steering};

type Held = BTreeSet<String>;

pub(crate) struct Keys {
    held: Rc<RefCell<Held>>,
    _listeners: [EventListener; 3],
}

impl Keys {
    pub(crate) fn listen(window: &Window) -> Self {
        let held = Rc::new(RefCell::new(Held::new()));
        let on = |name: &'static str, change: fn(&mut Held, String)| {
            let held = Rc::clone(&held);
            EventListener::new(window, name, move |event| {
                change(&mut held.borrow_mut(), event.dyn_ref().map(KeyboardEvent::code).unwrap_or_default());
            })
        };
        let _listeners = [
            on("keydown", |held, key| _ = held.insert(key)),
            on("keyup", |held, key| _ = held.remove(&key)),
            // A key that is released in another window sends no "keyup" here.
            on("blur", |held, _| held.clear()),
        ];
        Self { held, _listeners }
    }

    pub(crate) fn steering(&self) -> Steering {
        let held = self.held.borrow();
        let pressed = |arrow, letter| i8::from(held.contains(arrow) || held.contains(letter));
        let x = pressed("ArrowRight", "KeyD") - pressed("ArrowLeft", "KeyA");
        let y = pressed("ArrowDown", "KeyS") - pressed("ArrowUp", "KeyW");
        [x, y].map(|part| part * FULL_STEERING as i8)
    }
}
