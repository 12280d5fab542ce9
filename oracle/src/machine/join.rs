//! Just enough of an executor for groups of devices to wait for each other.
//!
//! Nothing here reads a clock or starts a thread: tasks are polled in turn, in a fixed order.

use std::cell::Cell;
use std::future::{Future, poll_fn};
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

pub(super) type Task<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

/// Runs `task` to its end, or gives `None` once a whole turn leaves `progress` unchanged.
pub(super) fn finish<T>(task: impl Future<Output = T>, progress: &Cell<u64>) -> Option<T> {
    let mut task = pin!(task);
    loop {
        let before = progress.get();
        if let Poll::Ready(result) = task.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return Some(result);
        }
        if progress.get() == before {
            return None;
        }
    }
}

/// Runs the tasks side by side, and stops at the first failure.
pub(super) async fn all<T, E>(mut tasks: Vec<Task<'_, Result<T, E>>>) -> Result<Vec<T>, E> {
    let mut results: Vec<Option<T>> = tasks.iter().map(|_| None).collect();
    poll_fn(|context| {
        for (task, result) in tasks.iter_mut().zip(&mut results) {
            if result.is_none()
                && let Poll::Ready(outcome) = task.as_mut().poll(context)
            {
                *result = Some(outcome?);
            }
        }
        if results.iter().any(Option::is_none) {
            return Poll::Pending;
        }
        Poll::Ready(Ok(results.drain(..).flatten().collect()))
    })
    .await
}

/// Waits until `ready` gives something.
pub(super) async fn until<T>(mut ready: impl FnMut() -> Option<T>) -> T {
    poll_fn(|_| ready().map_or(Poll::Pending, Poll::Ready)).await
}
