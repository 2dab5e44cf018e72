//! Runs a test in a process of its own, where it may exhaust or count what the process has.

use crate::support::{BACKENDS, expect_healthy};
use std::process::Command;
use upright_conformance::kit::*;

/// Tells the child which backend to open.
const CHILD: &str = "UPRIGHT_ALONE";
/// The child's address space, of which the drivers themselves take about a fifth.
const ADDRESS_SPACE_KIB: u64 = 5 << 19;

/// Runs the calling test again for each backend, with 2.5 GiB of address space. The device must
/// still work after `test`.
///
/// The cap means nothing to a real GPU, whose memory other programs need, so there it does nothing.
pub fn alone(test: impl FnOnce(&mut Device) -> Outcome) -> Outcome {
    if let Ok(backend) = std::env::var(CHILD) {
        let mut device =
            Device::builder().backend(backend.parse::<Backend>()?).debug(false).build()?;
        if device.caps().software {
            // This starts the driver's threads and its compiler.
            expect_healthy(&mut device)?;
            test(&mut device)?;
        }
        return expect_healthy(&mut device);
    }
    let thread = std::thread::current();
    let name = thread.name().expect("a test's thread has its name");
    for backend in BACKENDS {
        let output = Command::new("sh")
            .args(["-c", &format!("ulimit -v {ADDRESS_SPACE_KIB} && exec \"$@\""), "sh"])
            .arg(std::env::current_exe()?)
            .args(["--exact", name, "--nocapture"])
            .env(CHILD, format!("{backend:?}"))
            // Each thread and each of malloc's arenas takes address space.
            .envs([("LP_NUM_THREADS", "2"), ("MALLOC_ARENA_MAX", "2")])
            .output()?;
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let passed = output.status.success() && said.contains("1 passed");
        print!("{said}");
        assert!(passed, "{backend:?}: {}", output.status);
    }
    Ok(())
}

/// A number in this process's status, such as `VmPeak` in KiB.
pub fn status(field: &str) -> Outcome<u64> {
    let text = std::fs::read_to_string("/proc/self/status")?;
    let line = text.lines().find_map(|line| line.strip_prefix(field)).unwrap_or_default();
    Ok(line.split_whitespace().nth(1).unwrap_or_default().parse()?)
}
