//! Wakes the tasks that await a readback, so that they ask the GPU again.
//!
//! One thread serves the whole process. It starts with the first request, and ends once nobody
//! has asked for a while.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::task::Waker;
use std::time::Duration;

const DELAY: Duration = Duration::from_micros(200);
const IDLE: Duration = Duration::from_secs(1);

/// The tasks to wake; `None` while there is no thread.
static WAITING: Mutex<Option<Vec<Waker>>> = Mutex::new(None);
static ASKED: Condvar = Condvar::new();

fn waiting() -> MutexGuard<'static, Option<Vec<Waker>>> {
    WAITING.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn wake_soon(waker: &Waker) {
    let mut waiting = waiting();
    if waiting.is_none() && std::thread::Builder::new().name("upright".into()).spawn(run).is_err() {
        drop(waiting);
        return waker.wake_by_ref();
    }
    waiting.get_or_insert_default().push(waker.clone());
    ASKED.notify_one();
}

fn run() {
    loop {
        let is_empty = |tasks: &mut Option<Vec<Waker>>| tasks.iter().all(Vec::is_empty);
        let asked = ASKED.wait_timeout_while(waiting(), IDLE, is_empty);
        let (mut tasks, wait) = asked.unwrap_or_else(PoisonError::into_inner);
        if wait.timed_out() {
            *tasks = None;
            return;
        }
        let due = tasks.replace(Vec::new());
        drop(tasks);
        std::thread::sleep(DELAY);
        due.into_iter().flatten().for_each(Waker::wake);
    }
}
