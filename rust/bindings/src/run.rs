//! Runs a job off the calling thread, which stays free to report progress and to see Ctrl-C.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use pyo3::prelude::*;
use tfrecord::source::Control;

use crate::errors;

pub const TICK: Duration = Duration::from_millis(50);
/// How long a cancelled job gets to stop. One that is blocked on a pipe never would.
const GRACE: Duration = Duration::from_millis(1000);

/// `progress` is called at once, and then now and then, with how far this job has advanced `control`.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    control: &Control,
    progress: Option<&Py<PyAny>>,
    job: impl FnOnce() -> T + Send + 'static,
) -> PyResult<T> {
    let ((done, result), start) = (channel(), control.bytes_read());
    std::thread::Builder::new()
        .spawn(move || drop(done.send(catch_unwind(AssertUnwindSafe(job)))))
        .map_err(|error| errors::failed(format!("cannot start a thread: {error}")))?;
    py.detach(move || {
        let mut wait = Duration::ZERO;
        loop {
            match result.recv_timeout(std::mem::replace(&mut wait, TICK)) {
                Ok(outcome) => return outcome.map_err(|panic| errors::panicked(&*panic)),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(errors::failed("the worker thread ended without a result"));
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            let tick = Python::attach(|py| {
                py.check_signals()?;
                progress
                    .map(|report| report.call1(py, (control.bytes_read() - start,)))
                    .transpose()
                    .map(drop)
            });
            if let Err(interruption) = tick {
                control.cancel();
                let _ = result.recv_timeout(GRACE);
                return Err(interruption);
            }
        }
    })
}
