//! Runs cases in child processes, so that a crash fails one case and spares the rest.
//!
//! A case that stalls ends the run: the GPU may have hung, and should be given no more work.

use super::{Options, Run, skips::capability_named};
use crate::kit::{Outcome, Stop};
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};
use std::{env, thread};

/// Starts the line with which a worker ends a case.
const VERDICT: &str = "case ended: ";
/// What the validation layer prints once a device has no one left to tell.
const LATE_MESSAGE_SIGNS: [&str; 2] = ["VUID-", "SYNC-HAZARD"];
/// Misleading here, where `--backtrace` decides.
const BACKTRACE_HINT: &str = "note: run with `RUST_BACKTRACE=1`";
/// How long a case may print nothing, unless `--patience` says.
const PATIENCE: Duration = Duration::from_secs(180);
/// How long a worker has to leave by itself, closing its driver in good order.
const GRACE: Duration = Duration::from_secs(5);
/// A case that takes longer is named, so that the suite stays quick.
const SLOW: Duration = Duration::from_secs(10);

pub fn arguments() -> Vec<String> {
    env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect()
}

pub fn print(text: &str) {
    // Nobody is left to tell about a closed pipe.
    _ = writeln!(io::stdout(), "{text}");
}

pub fn exit(success: bool) -> ExitCode {
    if success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

pub fn run(run: Run) -> Result<ExitCode, String> {
    if run.options.worker {
        return work(&run);
    }
    print(&run.options.check_device()?);
    let jobs = run.options.jobs.or(thread::available_parallelism().ok()).map_or(1, usize::from);
    let (queue, report) = (Mutex::new(run.cases.iter()), Mutex::new(run.report));
    let stalled = AtomicBool::new(false);
    let supervise = || {
        let mut worker = None;
        while !stalled.load(Ordering::Relaxed)
            && let Some(case) = queue.lock().ok().and_then(|mut queue| queue.next())
        {
            let outcome = Worker::ask(&mut worker, case.name(), &run.options);
            if let Some(failed) = worker.take_if(|_| matches!(outcome, Err(Stop::Failed(_)))) {
                stalled.fetch_or(failed.has_stalled, Ordering::Relaxed);
            }
            let said = report.lock().ok().and_then(|mut report| report.add(case.name(), outcome));
            said.as_deref().map(print);
        }
    };
    thread::scope(|scope| (0..jobs).for_each(|_| drop(scope.spawn(supervise))));
    if let Ok(left @ 1..) = queue.into_inner().map(|queue| queue.len()) {
        print(&format!("{left} cases were not started, because one stalled"));
    }
    let report = report.into_inner().map_err(|error| error.to_string())?;
    print(&report.to_string());
    Ok(exit(report.is_success()))
}

/// Runs the cases named on standard input. A panic ends the process.
fn work(run: &Run) -> Result<ExitCode, String> {
    for name in io::stdin().lines().map_while(Result::ok) {
        let case = run.cases.iter().find(|case| case.name() == name);
        let case = case.ok_or(format!("there is no case {name}"))?;
        print(&match block_on(case.outcome(&run.options)) {
            Ok(()) => format!("\n{VERDICT}passed"),
            Err(Stop::Skipped(capability)) => format!("\n{VERDICT}{capability:?}"),
            Err(Stop::Failed(why)) => format!("{why}\n{VERDICT}failed"),
        });
    }
    Ok(exit(true))
}

/// `UPRIGHT_LAUNCHER` names what must start it, such as another system's dynamic loader.
fn this_program() -> io::Result<Command> {
    let Some(launcher) = env::var_os("UPRIGHT_LAUNCHER") else {
        return env::current_exe().map(Command::new);
    };
    let mut command = Command::new(launcher);
    command.args(env::args_os().next());
    Ok(command)
}

struct Worker {
    process: Child,
    /// What it prints on either stream.
    lines: Receiver<String>,
    has_stalled: bool,
}

impl Worker {
    fn start(command: &mut Command) -> io::Result<Self> {
        let ((reader, writer), (sender, lines)) = (io::pipe()?, channel());
        let child =
            command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).spawn();
        // Our ends of the pipe must close, or the child's end would go unseen.
        command.stdout(Stdio::null()).stderr(Stdio::null());
        thread::spawn(move || {
            let mut raw = BufReader::new(reader).split(b'\n').map_while(Result::ok);
            raw.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
        });
        Ok(Self { process: child?, lines, has_stalled: false })
    }

    /// Runs a case in the worker, starting one if there is none.
    fn ask(slot: &mut Option<Self>, case: &str, options: &Options) -> Outcome {
        let worker = match slot {
            Some(worker) => worker,
            None => {
                let mut command = this_program()?;
                command.env("RUST_BACKTRACE", if options.backtrace { "1" } else { "0" });
                slot.insert(Self::start(command.args(arguments()).arg("--worker"))?)
            }
        };
        let start = Instant::now();
        let outcome = worker.run(case, options.patience.unwrap_or(PATIENCE));
        if options.times || start.elapsed() > SLOW {
            print(&format!("{:7.2} s {case}", start.elapsed().as_secs_f64()));
        }
        outcome
    }

    fn run(&mut self, case: &str, patience: Duration) -> Outcome {
        // A worker that has died says why below.
        _ = self.process.stdin.as_mut().map(|stdin| writeln!(stdin, "{case}"));
        let mut output = String::new();
        let verdict = loop {
            match self.lines.recv_timeout(patience) {
                Ok(line) if line.starts_with(VERDICT) => break line[VERDICT.len()..].to_owned(),
                Ok(line) if line.is_empty() || line.starts_with(BACKTRACE_HINT) => {}
                Ok(line) => output += &format!("{line}\n"),
                Err(RecvTimeoutError::Timeout) => {
                    self.has_stalled = true;
                    return Err(Stop::Failed(format!("{output}no end after {patience:?}")));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Stop::Failed(format!("{output}{}", self.process.wait()?)));
                }
            }
        };
        if verdict == "failed" || LATE_MESSAGE_SIGNS.iter().any(|sign| output.contains(sign)) {
            return Err(Stop::Failed(output));
        }
        output.lines().for_each(|line| print(&format!("{case}: {line}")));
        capability_named(&verdict).map_or(Ok(()), |capability| Err(Stop::Skipped(capability)))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.process.stdin = None;
        let deadline = Instant::now() + if self.has_stalled { Duration::ZERO } else { GRACE };
        while let Some(left) = deadline.checked_duration_since(Instant::now())
            && self.lines.recv_timeout(left).is_ok()
        {}
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    struct Unpark(thread::Thread);

    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }

    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    let mut future = std::pin::pin!(future);
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(value) => return value,
            Poll::Pending => thread::park(),
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn outcome(script: &str, patience: Duration) -> Outcome {
        Worker::start(Command::new("sh").args(["-c", script]))?.run("case", patience)
    }

    fn failed(why: &str) -> Outcome {
        Err(Stop::Failed(why.into()))
    }

    #[test]
    fn a_crash_fails_the_case_with_its_last_words() {
        assert_eq!(outcome("echo oh >&2; exit 3", PATIENCE), failed("oh\nexit status: 3"));
    }

    #[test]
    fn a_hang_fails_the_case() {
        assert_eq!(outcome("exec sleep 600", Duration::from_millis(9)), failed("no end after 9ms"));
    }

    #[test]
    fn a_late_validation_message_fails_a_case_that_passed() {
        assert_eq!(outcome("echo 'case ended: passed'", PATIENCE), Ok(()));
        assert_eq!(outcome("echo VUID-x; echo 'case ended: passed'", PATIENCE), failed("VUID-x\n"));
    }
}
