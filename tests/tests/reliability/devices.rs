//! Choosing a GPU, and hearing what its driver has to say.

use crate::support::*;
use std::sync::Mutex;
use upright::gl::glow::{self, HasContext};
use upright_conformance::kit::*;

#[test]
fn each_adapter_is_listed_and_opens_by_a_part_of_its_name() -> Outcome {
    let adapters = Device::adapters();
    for backend in BACKENDS {
        let own = Vec::from_iter(adapters.iter().filter(|adapter| adapter.backend == backend));
        let options = || Device::builder().backend(backend);
        for adapter in &own {
            let part = String::from_iter(adapter.name.to_uppercase().chars().skip(1));
            let device = options().adapter(&part).build()?;
            let is_software = adapter.kind == AdapterKind::Software;
            assert_eq!(
                (&device.caps().device_name, device.caps().software),
                (&adapter.name, is_software)
            );
        }
        for power in [Power::High, Power::Low] {
            let device = options().power(power).build()?;
            assert!(own.iter().any(|adapter| adapter.name == device.caps().device_name), "{own:?}");
            let has_hardware = own.iter().any(|adapter| adapter.kind != AdapterKind::Software);
            assert_eq!(device.caps().software, !has_hardware);
        }
        let missing = options().adapter("abacus").build();
        expect_error(missing, ErrorKind::NoDevice, &["abacus", &own[0].name])?;
    }
    Ok(())
}

struct Logged(Mutex<Vec<String>>);

impl log::Log for Logged {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.target() == "upright"
    }

    fn log(&self, record: &log::Record<'_>) {
        if self.enabled(record.metadata()) {
            self.0.lock().unwrap().push(record.args().to_string());
        }
    }

    fn flush(&self) {}
}

#[test]
fn a_drivers_messages_reach_the_log() -> Outcome {
    static LOGGED: Logged = Logged(Mutex::new(Vec::new()));
    log::set_logger(&LOGGED).map_err(Stop::fail)?;
    log::set_max_level(log::LevelFilter::Warn);
    for (backend, word) in BACKENDS.into_iter().zip(["lineWidth", "a word from GL"]) {
        let mut device = open(backend)?;
        let mut frame = device.frame();
        // SAFETY: neither call touches an object, and no draw uses the width.
        unsafe {
            if backend == Backend::Vulkan {
                let functions = frame.vulkan_handles()?.device;
                frame.raw_vulkan("wide", &[], &[], move |raw| {
                    functions.cmd_set_line_width(raw.command_buffer, 2.0);
                });
            } else {
                frame.raw_gl("talk", &[], &[], move |raw| {
                    let (source, kind) = (glow::DEBUG_SOURCE_APPLICATION, glow::DEBUG_TYPE_ERROR);
                    raw.gl.debug_message_insert(source, kind, 1, glow::DEBUG_SEVERITY_HIGH, word);
                });
            }
        }
        frame.submit()?;
        let logged = LOGGED.0.lock().unwrap().clone();
        assert!(logged.iter().any(|message| message.contains(word)), "{backend:?}: {logged:?}");
    }
    Ok(())
}
