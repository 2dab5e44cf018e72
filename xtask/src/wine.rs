//! Running Windows programs under Wine, in a prefix of our own.

use crate::Result;
use crate::desktop::Session;
use crate::folders::cache_dir;
use crate::process::{Run, wrap};
use crate::system::MINGW_COMPILER;
use std::path::{Path, PathBuf};
use std::{fs, process::Command};

/// Rust's standard library imports this function, which Wine 8 lacks.
const PROCESS_PRNG: &str = r#"#include <windows.h>
#include <ntsecapi.h>
extern "C" __declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE into, SIZE_T size) {
    return RtlGenRandom(into, size);
}
"#;

/// Runs a Windows program on an X server of its own.
pub fn session(program: &Command) -> Result<Session> {
    let prefix = cache_dir()?.join("wine");
    let library = prefix.join("drive_c/windows/system32/bcryptprimitives.dll");
    if !library.is_file() {
        println!("Setting up Wine in {}", prefix.display());
        fs::create_dir_all(&prefix)?;
        under_wine(&prefix, Command::new("wineboot").arg("--init"))?.command.run()?;
    }
    if !library.is_file() {
        let source = prefix.join("process_prng.cpp");
        fs::write(&source, PROCESS_PRNG)?;
        Command::new(MINGW_COMPILER).args(["-shared", "-o"]).arg(library).arg(source).run()?;
    }
    under_wine(&prefix, program)
}

fn under_wine(prefix: &Path, program: &Command) -> Result<Session> {
    // Wine's server outlives the program, and must not outlive the X server.
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"wine "$@"; status=$?; wineserver --wait; exit $status"#, "wine"]);
    let mut command = wrap(shell, program);
    command.env("WINEPREFIX", prefix).env("WINEDEBUG", "-all");
    // Else it offers to download .NET and a browser, adds to the user's menus, and holds a
    // crashed program in a debugger.
    command.env("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=");
    let folders = [runtime_folder("libstdc++-6.dll")?, runtime_folder("libwinpthread-1.dll")?];
    command.env("WINEPATH", folders.map(|folder| folder.display().to_string()).join(";"));
    Session::x11(&command)
}

/// Where MinGW keeps a library that C++ code needs at run time.
fn runtime_folder(library: &str) -> Result<PathBuf> {
    let file = Command::new(MINGW_COMPILER).arg(format!("-print-file-name={library}")).read()?;
    Ok(Path::new(&file).canonicalize()?.with_file_name(""))
}
