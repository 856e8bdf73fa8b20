//! Long work that shows its progress and stops on Ctrl-C.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;
use std::{panic, thread};

use pyo3::prelude::*;

use crate::error::Result;
use crate::workers::Control;

const POLL: Duration = Duration::from_millis(50);

/// Called with the rounds done and the rounds planned.
pub(super) type ProgressCallback = Option<Py<PyAny>>;

/// Runs `work` without the GIL, on another thread: only the caller's can handle signals.
pub(super) fn interruptible<T: Send>(
    py: Python<'_>,
    progress: ProgressCallback,
    work: impl FnOnce(&Control) -> Result<T> + Send,
) -> PyResult<T> {
    let control = &Control::default();
    let poll = |py: Python<'_>| -> PyResult<()> {
        py.check_signals()?;
        progress.iter().try_for_each(|report| report.call1(py, control.progress()).map(drop))
    };
    let outcome = py.detach(|| {
        thread::scope(|scope| -> PyResult<T> {
            // Dropping the sender wakes the caller at once, even after a panic.
            let (running, finished) = channel::<()>();
            let worker = thread::Builder::new().spawn_scoped(scope, move || {
                let _running = running;
                work(control)
            })?;
            while finished.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                Python::attach(poll).inspect_err(|_| control.cancel())?;
            }
            Ok(worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause))?)
        })
    })?;
    poll(py)?;
    Ok(outcome)
}
