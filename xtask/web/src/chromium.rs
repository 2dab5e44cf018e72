//! Headless Chromium, driven through its DevTools pipe.

use crate::Result;
use crate::browser::{Browser, Event, PATIENCE, new_profile};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::{env, fs, path::PathBuf, time::Duration};

const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--force-color-profile=srgb",
    "--force-device-scale-factor=1",
    // Else a few lost contexts make the browser refuse new ones.
    "--disable-domain-blocking-for-3d-apis",
    "--no-first-run",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];
/// Chromium reads commands from descriptor 3 and answers on 4.
const WITH_PIPES: &str = r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >&2"#;

/// It ends when this is dropped.
pub struct Chromium {
    process: Child,
    profile: PathBuf,
    messages: Receiver<Value>,
    /// What came while a call waited for its answer.
    backlog: VecDeque<Value>,
    calls: u64,
    /// The page's target and session; null before the first.
    page: (Value, Value),
}

impl Chromium {
    /// Starts the browser that `UPRIGHT_CHROMIUM` names, with a new profile.
    pub fn start() -> Result<Self> {
        let program = env::var_os("UPRIGHT_CHROMIUM").unwrap_or("chromium".into());
        let profile = new_profile()?;
        let is_root = Command::new("id").arg("-u").output()?.stdout == b"0\n";
        let mut process = Command::new("sh")
            .args(["-c", WITH_PIPES])
            .arg(program)
            .args(FLAGS)
            .arg(format!("--user-data-dir={}", profile.display()))
            .args(is_root.then_some("--no-sandbox"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(fs::File::create(profile.join("log"))?)
            .spawn()?;
        let answers = BufReader::new(process.stdout.take().ok_or("the browser has no pipe")?);
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            let mut parsed =
                answers.split(0).map_while(|text| serde_json::from_slice(&text.ok()?).ok());
            parsed.try_for_each(|message| sender.send(message))
        });
        let (backlog, page) = Default::default();
        Ok(Self { process, profile, messages, backlog, calls: 0, page })
    }

    /// Calls the page or, while there is none, the browser.
    fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        self.calls += 1;
        let mut request = json!({ "id": self.calls, "method": method, "params": params });
        if !self.page.1.is_null() {
            request["sessionId"] = self.page.1.clone();
        }
        let pipe = self.process.stdin.as_mut().ok_or("the browser has no pipe")?;
        pipe.write_all(format!("{request}\0").as_bytes()).map_err(|_| self.obituary())?;
        loop {
            let mut message = self.receive(PATIENCE)?.ok_or(format!("{method} got no answer"))?;
            if message["id"] != self.calls {
                self.backlog.push_back(message);
            } else if message["error"].is_null() {
                return Ok(message["result"].take());
            } else {
                return Err(format!("{method}: {}", message["error"]).into());
            }
        }
    }

    fn receive(&self, silence: Duration) -> Result<Option<Value>> {
        match self.messages.recv_timeout(silence) {
            Ok(message) => Ok(Some(message)),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(self.obituary().into()),
        }
    }

    fn obituary(&self) -> String {
        let log = fs::read(self.profile.join("log")).unwrap_or_default();
        format!("the browser ended, saying:\n{}", String::from_utf8_lossy(&log))
    }
}

impl Browser for Chromium {
    fn open(&mut self, url: &str, [width, height]: [u32; 2]) -> Result {
        let (last, _) = std::mem::take(&mut self.page);
        if !last.is_null() {
            self.call("Target.closeTarget", json!({ "targetId": last }))?;
        }
        let target = self.call("Target.createTarget", json!({ "url": "about:blank" }))?;
        let attach = json!({ "targetId": target["targetId"], "flatten": true });
        let session = self.call("Target.attachToTarget", attach)?;
        self.page = (target["targetId"].clone(), session["sessionId"].clone());
        for domain in ["Runtime", "Log", "Inspector"] {
            self.call(&format!("{domain}.enable"), json!({}))?;
        }
        self.call("Runtime.addBinding", json!({ "name": "upright" }))?;
        self.call(
            "Emulation.setDeviceMetricsOverride",
            json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false }),
        )?;
        self.call("Page.navigate", json!({ "url": url })).map(drop)
    }

    fn next_event(&mut self, silence: Duration) -> Result<Option<Event>> {
        loop {
            let waiting = self.backlog.pop_front();
            let Some(message) = waiting.map_or_else(|| self.receive(silence), |m| Ok(Some(m)))?
            else {
                return Ok(None);
            };
            if message["sessionId"] == self.page.1
                && let Some(event) = interpret(&message)
            {
                return Ok(Some(event));
            }
        }
    }

    fn evaluate(&mut self, expression: &str) -> Result {
        self.call("Runtime.evaluate", json!({ "expression": expression })).map(drop)
    }

    fn screenshot(&mut self) -> Result<Vec<u8>> {
        let answer = self.call("Page.captureScreenshot", json!({ "format": "png" }))?;
        Ok(BASE64_STANDARD.decode(text(&answer["data"]))?)
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        self.page = Default::default();
        if self.call("Browser.close", json!({})).is_err() {
            _ = self.process.kill();
        }
        _ = self.process.wait();
        _ = fs::remove_dir_all(&self.profile);
    }
}

fn interpret(message: &Value) -> Option<Event> {
    let params = &message["params"];
    match text(&message["method"]) {
        "Runtime.bindingCalled" => return Some(Event::Said(text(&params["payload"]).into())),
        "Inspector.targetCrashed" => return Some(Event::Crashed("the page's process died".into())),
        "Runtime.exceptionThrown" => {
            let thrown = &params["exceptionDetails"]["exception"];
            return Some(Event::Crashed(describe(thrown).into()));
        }
        "Runtime.consoleAPICalled" => {
            let values = params["args"].as_array()?.iter().map(describe);
            println!("{}", values.collect::<Vec<_>>().join(" "));
        }
        "Log.entryAdded" => {
            let entry = text(&params["entry"]["text"]);
            // SwiftShader comments on the speed of every readback.
            if !entry.to_lowercase().contains("performance") {
                println!("browser: {entry}");
            }
        }
        _ => {}
    }
    None
}

fn describe(object: &Value) -> &str {
    object["value"].as_str().unwrap_or(text(&object["description"]))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
