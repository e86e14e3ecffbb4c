//! A page, a worker or Node, as the [`Platform`] of a driver.

mod dialer;
mod next_task;
mod page;
mod probe;
mod socket;
mod timer;
mod virtual_clock;

use std::cell::Cell;
use std::rc::{Rc, Weak};

use dialer::Dialer;
pub(crate) use dialer::Endpoint;
use next_task::NextTask;
use page::Page;
pub(crate) use socket::message_callback;
#[cfg(feature = "js")]
pub(crate) use socket::{describe, to_array};
use tickwire_proto::Result;
use tickwire_proto::internal::{Listener, Message, Millis, Platform, SocketStatus, Wakeup};
use timer::Timer;
pub(crate) use timer::now;
use virtual_clock::{ClockSource, VirtualClock};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = queueMicrotask)]
    fn queue_microtask(callback: &JsValue);
}

/// A function that JavaScript calls with one value. There is one type of it, since each type has glue of its own.
type Callback = Closure<dyn Fn(JsValue)>;

/// What the callbacks report to. It keeps no client alive.
#[derive(Clone)]
pub(crate) struct Waker(Weak<dyn Listener>);

impl Waker {
    fn wake(&self, wakeup: Wakeup) {
        if let Some(listener) = self.0.upgrade() {
            listener.wake(wakeup);
        }
    }

    fn callback(&self, meaning: fn(&JsValue) -> Wakeup) -> Callback {
        let waker = self.clone();
        Callback::new(move |event| waker.wake(meaning(&event)))
    }
}

/// For what cannot be called off: a callback that owns itself until it has run.
fn once(call: Box<dyn Fn(JsValue)>) -> JsValue {
    let owner = Rc::new(Cell::new(None::<Callback>));
    let itself = Rc::clone(&owner);
    let callback = Callback::new(move |value| {
        itself.set(None);
        call(value);
    });
    let function = callback.as_js_value().clone();
    owner.set(Some(callback));
    function
}

pub(crate) struct Browser {
    waker: Waker,
    dialer: Rc<Dialer>,
    timer: Timer,
    virtual_clock: Option<VirtualClock>,
    page: Cell<Option<Page>>,
    next_task: Rc<Cell<Option<NextTask>>>,
}

impl Browser {
    pub(crate) fn new(endpoint: Endpoint, resumes: bool, listener: Weak<dyn Listener>) -> Self {
        let waker = Waker(listener);
        let virtual_clock = endpoint.clock.clone().map(|source| VirtualClock::new(source, waker.clone()));
        let dialer = Dialer::new(endpoint, resumes, waker.clone());
        Self { waker, dialer, timer: Timer::default(), virtual_clock, page: Cell::new(None), next_task: Rc::default() }
    }
}

impl Platform for Browser {
    fn now(&self) -> Millis {
        self.virtual_clock.as_ref().map_or_else(now, |clock| clock.source.now())
    }

    fn random(&self) -> f64 {
        self.virtual_clock.as_ref().map_or_else(js_sys::Math::random, |clock| clock.source.random())
    }

    fn open_socket(&self, url: &str) -> Result<()> {
        self.dialer.open(url)
    }

    fn socket_status(&self) -> Option<SocketStatus> {
        self.dialer.socket().map(|socket| socket.status())
    }

    fn send(&self, message: &Message) -> bool {
        self.dialer.socket().is_none_or(|socket| socket.send(message).is_ok())
    }

    fn close_socket(&self, code: u16, reason: &str) {
        self.dialer.close(code, reason);
    }

    fn set_timer(&self, deadline: Millis) {
        match &self.virtual_clock {
            Some(clock) => clock.set_timer(deadline),
            None => self.timer.set(deadline, &self.waker),
        }
    }

    fn queue_microtask(&self) {
        let waker = self.waker.clone();
        queue_microtask(&once(Box::new(move |_| waker.wake(Wakeup::Microtask))));
    }

    fn queue_task(&self) -> bool {
        if let Some(clock) = &self.virtual_clock {
            let waker = self.waker.clone();
            clock.source.queue_task(&once(Box::new(move |_| waker.wake(Wakeup::NextTask))));
            return true;
        }
        let (waker, slot) = (self.waker.clone(), Rc::downgrade(&self.next_task));
        let task = NextTask::new(Callback::new(move |_| {
            slot.upgrade().inspect(|slot| slot.set(None));
            waker.wake(Wakeup::NextTask);
        }));
        let is_queued = task.is_some();
        self.next_task.set(task);
        is_queued
    }

    fn watch_page(&self, is_watching: bool) {
        let page = self.page.take();
        if is_watching {
            self.page.set(page.or_else(|| Some(Page::watch(self.waker.callback(page::meaning)))));
        }
    }

    fn is_page_hidden(&self) -> bool {
        page::is_hidden()
    }
}
