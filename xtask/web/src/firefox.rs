//! Firefox on an X server, driven through Marionette on loopback.
//!
//! Marionette sends no events, so the page prints them to the browser's standard output.

use crate::Result;
use crate::browser::{Browser, Event, PATIENCE, new_profile};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, PipeWriter, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};
use std::{env, fs, path::PathBuf};

/// Runs in the page before its program.
pub const PRELUDE: &str = r#"
const send = (kind, text) => dump(`\n${JSON.stringify([kind, String(text)])}\n`);
window.upright = text => send("said", text);
for (const level of ["log", "warn", "error"]) console[level] = (...all) => send("log", all.join(" "));
addEventListener("error", event => send("crashed", event.message));
addEventListener("unhandledrejection", event => send("crashed", event.reason));
"#;

const PREFERENCES: &str = r#"
user_pref("marionette.port", 0);
user_pref("browser.dom.window.dump.enabled", true);
user_pref("devtools.console.stdout.chrome", false);
// Software drivers are on its list of those to avoid.
user_pref("webgl.force-enabled", true);
// Else it hides the driver's name.
user_pref("webgl.sanitize-unmasked-renderer", false);
// It reaches nothing but the page's address.
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
"#;

/// Each page has a browser of its own.
#[derive(Default)]
pub struct Firefox(Option<Instance>);

struct Instance {
    process: Process,
    marionette: BufReader<TcpStream>,
    /// Each event's kind and text.
    events: Receiver<(String, String)>,
}

/// It ends when this is dropped.
struct Process {
    child: Child,
    profile: PathBuf,
}

impl Process {
    fn start([width, height]: [u32; 2], output: PipeWriter) -> Result<Self> {
        let profile = new_profile()?;
        fs::write(profile.join("user.js"), PREFERENCES)?;
        let child = Command::new(env::var_os("UPRIGHT_FIREFOX").unwrap_or("firefox".into()))
            .args(["--marionette", "--no-remote", "--kiosk", "--profile"])
            .arg(&profile)
            .args([format!("--width={width}"), format!("--height={height}")])
            .env("MOZ_CRASHREPORTER_DISABLE", "1")
            .env("MOZ_LOG", "PageMessages:5")
            .stdout(output.try_clone()?)
            .stderr(output)
            .spawn()?;
        Ok(Self { child, profile })
    }

    fn connect(&mut self) -> Result<TcpStream> {
        let (file, start) = (self.profile.join("MarionetteActivePort"), Instant::now());
        while self.child.try_wait()?.is_none() && start.elapsed() < PATIENCE {
            if let Ok(port) = fs::read_to_string(&file).unwrap_or_default().trim().parse() {
                let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
                stream.set_read_timeout(Some(PATIENCE))?;
                return Ok(stream);
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        Err(self.obituary().into())
    }

    fn obituary(&self) -> String {
        let log = fs::read(self.profile.join("log")).unwrap_or_default();
        format!("the browser stopped, saying:\n{}", String::from_utf8_lossy(&log))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
        _ = fs::remove_dir_all(&self.profile);
    }
}

impl Instance {
    fn start(size: [u32; 2]) -> Result<Self> {
        let ((printed, output), (sender, events)) = (std::io::pipe()?, channel());
        let mut process = Process::start(size, output)?;
        let mut log = fs::File::create(process.profile.join("log"))?;
        std::thread::spawn(move || {
            let lines = BufReader::new(printed).split(b'\n').map_while(|line| line.ok());
            for line in lines.map(|line| String::from_utf8_lossy(&line).into_owned()) {
                match event_in(&line) {
                    Some(event) => _ = sender.send(event),
                    None => _ = writeln!(log, "{line}"),
                }
            }
        });
        let marionette = BufReader::new(process.connect()?);
        let mut instance = Self { process, marionette, events };
        let _greeting = instance.receive()?;
        instance.call("NewSession", json!({ "pageLoadStrategy": "none" }))?;
        Ok(instance)
    }

    /// A message is its length, a colon and JSON. An answer is `[1, id, error, result]`.
    fn call(&mut self, command: &str, parameters: Value) -> Result<Value> {
        let request = json!([0, 0, format!("WebDriver:{command}"), parameters]).to_string();
        self.marionette.get_mut().write_all(format!("{}:{request}", request.len()).as_bytes())?;
        let mut answer = self.receive().map_err(|error| format!("{command}: {error}"))?;
        match &answer[2] {
            Value::Null => Ok(answer[3]["value"].take()),
            error => Err(format!("{command}: {}", error["message"]).into()),
        }
    }

    fn receive(&mut self) -> Result<Value> {
        let mut length = Vec::new();
        self.marionette.read_until(b':', &mut length)?;
        length.pop().ok_or_else(|| self.process.obituary())?;
        let length = String::from_utf8(length)?.parse()?;
        Ok(serde_json::from_reader(self.marionette.by_ref().take(length))?)
    }
}

/// WebGL's warnings go to no console that the page can see, but twice to the browser's log.
fn event_in(line: &str) -> Option<(String, String)> {
    let is_wanted = !line.ends_with(']') && !line.contains("extra overhead");
    let warning = line.find("WebGL warning").filter(|_| is_wanted);
    let warning = warning.map(|at| ("log".into(), format!("browser: {}", &line[at..])));
    serde_json::from_str(line).ok().or(warning)
}

impl Firefox {
    fn instance(&mut self) -> Result<&mut Instance> {
        Ok(self.0.as_mut().ok_or("no page is open")?)
    }
}

impl Browser for Firefox {
    fn open(&mut self, url: &str, size: [u32; 2]) -> Result {
        self.0 = None;
        self.0.insert(Instance::start(size)?).call("Navigate", json!({ "url": url })).map(drop)
    }

    fn next_event(&mut self, silence: Duration) -> Result<Option<Event>> {
        let Instance { events, process, .. } = self.instance()?;
        loop {
            match events.recv_timeout(silence) {
                Ok((kind, text)) if kind == "said" => return Ok(Some(Event::Said(text))),
                Ok((kind, text)) if kind == "crashed" => return Ok(Some(Event::Crashed(text))),
                Ok((_, text)) => println!("{text}"),
                Err(RecvTimeoutError::Timeout) => return Ok(None),
                Err(_) => return Ok(Some(Event::Crashed(process.obituary()))),
            }
        }
    }

    fn evaluate(&mut self, expression: &str) -> Result {
        let script = json!({ "script": "window.eval(arguments[0])", "args": [expression] });
        self.instance()?.call("ExecuteScript", script).map(drop)
    }

    fn screenshot(&mut self) -> Result<Vec<u8>> {
        let png = self.instance()?.call("TakeScreenshot", json!({ "full": false }))?;
        Ok(BASE64_STANDARD.decode(png.as_str().unwrap_or_default())?)
    }
}
