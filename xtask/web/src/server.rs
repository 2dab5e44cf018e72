//! A web server for one program, on loopback, from memory.

use crate::{Result, compiler};
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::{path::Path, sync::Arc, thread, time::Duration};

/// Media type and contents, by path.
pub type Files = HashMap<String, (&'static str, Vec<u8>)>;

const SCRIPT: &str = "text/javascript";
const MOST_REQUEST_BYTES: u64 = 1 << 20;

/// The page, and a program with the JavaScript that binds it. The `prelude` runs first.
pub fn bind_program(wasm: &Path, prelude: &str) -> Result<Files> {
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(wasm).out_name("program").web(true)?.omit_default_module_path(false);
    let mut output = bindgen.generate_output().map_err(|error| format!("{error:#}"))?;
    let mut files = Files::from([
        ("/".into(), ("text/html", include_bytes!("page.html").into())),
        ("/program.js".into(), (SCRIPT, format!("{prelude}{}", output.js()).into())),
        ("/program_bg.wasm".into(), ("application/wasm", output.wasm_mut().emit_wasm())),
    ]);
    for (path, text) in output.local_modules() {
        files.insert(format!("/snippets/{path}"), (SCRIPT, text.clone().into()));
    }
    Ok(files)
}

/// A server that runs until the process ends.
pub struct Site(SocketAddr);

impl Site {
    /// Listens on this port or, if that is taken or 0, on any.
    pub fn start(files: Files, port: u16) -> Result<Self> {
        let listen = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = listen(port).or_else(|_| listen(0))?;
        let (address, files) = (listener.local_addr()?, Arc::new(files));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let files = Arc::clone(&files);
                // Browsers open connections ahead of need, and those must not hold up the rest.
                thread::spawn(move || answer(&stream, &files));
            }
        });
        Ok(Self(address))
    }

    /// The address of the page, with the program's arguments.
    pub fn url(&self, arguments: &[String]) -> String {
        let pairs = arguments.iter().map(|argument| format!("arg={}", escape(argument)));
        let query = pairs.collect::<Vec<_>>().join("&");
        format!("http://{}/{}{query}", self.0, if query.is_empty() { "" } else { "?" })
    }
}

fn escape(text: &str) -> String {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    let spell = |byte| if plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") };
    text.bytes().map(spell).collect()
}

fn answer(mut stream: &TcpStream, files: &Files) -> std::io::Result<()> {
    stream.set_read_timeout(Some(Duration::from_secs(60)))?;
    let mut reader = BufReader::new(stream.take(MOST_REQUEST_BYTES));
    let lines = reader.by_ref().lines().map_while(|line| line.ok());
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let Some(request) = head.first() else { return Ok(()) };
    let path = request.strip_prefix("GET ").and_then(|rest| rest.split([' ', '?']).next());
    let compiled;
    let (status, kind, body) = match path.and_then(|path| files.get(path)) {
        Some((kind, body)) => ("200 OK", *kind, &body[..]),
        None if request.starts_with("POST /compile ") => {
            let length =
                head.iter().find_map(|it| it.strip_prefix("Content-Length: ")?.parse().ok());
            compiled =
                compiler::answer(&std::io::read_to_string(reader.take(length.unwrap_or(0)))?);
            ("200 OK", "text/plain; charset=utf-8", compiled.as_bytes())
        }
        None => ("404 Not Found", "text/plain", &b"Not found"[..]),
    };
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {}\r\n\
         Cache-Control: no-cache\r\nConnection: close\r\n\r\n",
        body.len()
    );
    stream.write_all(head.as_bytes())?;
    stream.write_all(body)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn site() -> Site {
        Site::start(Files::from([("/".into(), ("text/html", b"page".into()))]), 0).unwrap()
    }

    #[test]
    fn it_serves_its_own_files_and_no_others() {
        let site = site();
        let get = |path| {
            let mut stream = TcpStream::connect(site.0).unwrap();
            write!(stream, "GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
            std::io::read_to_string(stream).unwrap()
        };
        assert!(get("/?arg=1").ends_with("\r\n\r\npage"));
        assert!(get("/Cargo.toml").starts_with("HTTP/1.1 404"));
    }

    #[test]
    fn arguments_stay_text_in_the_query() {
        let url = site().url(&["--size".into(), "a&b=é #".into()]);
        assert!(url.ends_with("/?arg=--size&arg=a%26b%3D%C3%A9%20%23"), "{url}");
    }
}
