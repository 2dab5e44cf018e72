//! Running other programs.

use crate::Result;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// Ways to run a command that turn failure into an error naming it.
pub trait Run {
    /// Runs it to its end.
    fn run(&mut self) -> Result;
    /// Runs it to its end and returns what it printed.
    fn read(&mut self) -> Result<String>;
    /// Runs it to its end, and counts any complaint as a failure.
    fn run_silent(&mut self) -> Result;
    /// Runs it, and ends it if it takes too long.
    fn run_within(&mut self, limit: Duration) -> Result;
    /// Starts it.
    fn start(&mut self) -> Result<Running>;
}

impl Run for Command {
    fn run(&mut self) -> Result {
        let status = self.start()?.0.wait()?;
        if status.success() { Ok(()) } else { Err(format!("{}: {status}", line(self)).into()) }
    }

    fn read(&mut self) -> Result<String> {
        let output = self.output().map_err(|error| format!("{}: {error}", line(self)))?;
        if !output.status.success() {
            let said =
                String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
            return Err(format!("{}: {}\n{said}", line(self), output.status).into());
        }
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    fn run_silent(&mut self) -> Result {
        let output = self.output().map_err(|error| format!("{}: {error}", line(self)))?;
        if output.status.success() && output.stderr.is_empty() {
            return Ok(());
        }
        Err(format!("{} said:\n{}", line(self), String::from_utf8_lossy(&output.stderr)).into())
    }

    fn run_within(&mut self, limit: Duration) -> Result {
        let (mut running, start) = (self.stdin(Stdio::null()).start()?, Instant::now());
        while start.elapsed() < limit {
            match running.0.try_wait()? {
                Some(status) if status.success() => return Ok(()),
                Some(status) => return Err(format!("{}: {status}", line(self)).into()),
                None => std::thread::sleep(Duration::from_millis(50)),
            }
        }
        Err(format!("{}: no end after {limit:?}", line(self)).into())
    }

    fn start(&mut self) -> Result<Running> {
        Ok(Running(self.spawn().map_err(|error| format!("{}: {error}", line(self)))?))
    }
}

/// A child process that ends when this is dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        // Both fail only if it has already ended.
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Has `outer` run `inner`, whose program and arguments become its last arguments.
pub fn wrap(mut outer: Command, inner: &Command) -> Command {
    outer.arg(inner.get_program()).args(inner.get_args());
    for (name, value) in inner.get_envs() {
        match value {
            Some(value) => outer.env(name, value),
            None => outer.env_remove(name),
        };
    }
    inner.get_current_dir().map(|folder| outer.current_dir(folder));
    outer
}

/// The command as one would type it.
fn line(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    let words = [program].into_iter().chain(command.get_args());
    format!("`{}`", words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" "))
}

/// Where a program is on the PATH.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(&file))
        .find(|path| path.is_file())
}

/// Whether this process runs as root.
pub fn is_root() -> bool {
    Command::new("id").arg("-u").read().is_ok_and(|id| id == "0")
}

/// The CPU seconds of all children that have ended, where the system tells.
pub fn children_cpu_seconds() -> Option<f64> {
    const TICKS_PER_SECOND: f64 = 100.0;
    let stat = std::fs::read_to_string("/proc/self/stat").ok()?;
    let user_and_system = stat.rsplit_once(") ")?.1.split(' ').skip(13).take(2);
    let ticks: Option<f64> = user_and_system.map(|field| field.parse::<f64>().ok()).sum();
    Some(ticks? / TICKS_PER_SECOND)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_hangs_is_ended() {
        let error = Command::new("sleep").arg("600").run_within(Duration::from_millis(100));
        assert_eq!(error.unwrap_err().to_string(), "`sleep 600`: no end after 100ms");
    }

    #[test]
    fn a_complaint_fails_a_command_that_must_be_silent() {
        let script = |text| Command::new("sh").args(["-c", text]).run_silent();
        assert!(script("echo fine").is_ok());
        assert!(script("echo warning >&2").unwrap_err().to_string().ends_with("said:\nwarning\n"));
    }

    #[test]
    fn a_failure_names_the_command() {
        let error = Command::new("false").arg("x").run().unwrap_err();
        assert_eq!(error.to_string(), "`false x`: exit status: 1");
    }
}
