//! Hands out what finished submissions have produced: readbacks, query results and GPU times.

use crate::command::ticket::{PendingRead, Receiver};
use crate::gpu::Gpu;
use crate::handle::pixels::Pixels;
use smol_str::SmolStr;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;
use upright_core::backend::Object;
use upright_core::step::{Step, Submission};
use upright_core::{Error, Format, Result, RowOrder, error, used};

/// The GPU time of one physical pass, dispatch, copy or mipmap chain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PassTime {
    /// Its name; merged passes' names are joined by ` + `.
    pub name: String,
    /// From its start to its end.
    pub duration: Duration,
}

#[derive(Default)]
pub(crate) struct Delivery {
    /// Each with the serial of its submission, oldest first.
    reads: VecDeque<(u64, PendingRead)>,
    /// The names of each timed submission's timers.
    timers: VecDeque<(u64, Vec<SmolStr>)>,
    pub timings: Option<Vec<PassTime>>,
    /// What the GPU has found wrong in an earlier frame. It fails the next one.
    pub late_error: Option<Error>,
}

impl Delivery {
    pub fn awaits_reads(&self) -> bool {
        !self.reads.is_empty()
    }

    pub fn note_submitted(
        &mut self,
        serial: u64,
        submission: &Submission,
        reads: &mut Vec<PendingRead>,
    ) {
        for read in reads.drain(..) {
            used::READBACKS.require();
            read.receiver.tickets().for_each(|ticket| ticket.serial.set(Some(serial)));
            self.reads.push_back((serial, read));
        }
        if submission.timed && !submission.steps.is_empty() {
            used::TIMERS.require();
            let name =
                |step: &Step| if let Step::Begin(name) = step { Some(name.clone()) } else { None };
            self.timers.push_back((serial, submission.steps.iter().filter_map(name).collect()));
        }
    }

    pub fn deliver(&mut self, gpu: &mut Gpu) {
        while used::READBACKS.get()
            && let Some((_, read)) =
                self.reads.pop_front_if(|(serial, _)| *serial <= gpu.finished())
        {
            let mut fetch =
                || gpu.check_alive().and_then(|()| gpu.call(|driver| driver.read(read.id)));
            match read.receiver {
                Receiver::Readback(ticket, _) if Rc::strong_count(&ticket) == 1 => {}
                Receiver::Readback(ticket, pixels) => {
                    ticket.outcome.replace(Some(fetch().map(|bytes| filled(pixels, bytes))));
                }
                Receiver::Queries(queries) => {
                    let words = fetch();
                    for (ticket, views) in queries {
                        let bytes = views.start as usize * 4..views.end as usize * 4;
                        let passed =
                            words.as_ref().map(|words| words[bytes].iter().any(|byte| *byte != 0));
                        ticket
                            .outcome
                            .replace(Some(passed.map(query_result).map_err(Error::clone)));
                    }
                }
                Receiver::FirstInstanceCheck => {
                    if fetch().is_ok_and(|word| word.iter().any(|byte| *byte != 0)) {
                        self.late_error = Some(first_instance_error());
                    }
                }
            }
            gpu.destroy(Object::Read(read.id));
        }
        while used::TIMERS.get()
            && let Some((serial, names)) =
                self.timers.pop_front_if(|(serial, _)| *serial <= gpu.finished())
        {
            let mut nanoseconds = Vec::new();
            let known: Result<bool> = gpu
                .check_alive()
                .and_then(|()| gpu.call(|driver| Ok(driver.timings(serial, &mut nanoseconds))));
            if known == Ok(true) && gpu.switches.timing && !names.is_empty() {
                let time = |(name, nanoseconds): (&SmolStr, u64)| PassTime {
                    name: name.as_str().into(),
                    duration: Duration::from_nanos(nanoseconds),
                };
                self.timings = Some(names.iter().zip(nanoseconds).map(time).collect());
            }
        }
    }

    pub fn shrink(&mut self) {
        if used::READBACKS.get() {
            self.reads.shrink_to_fit();
        }
    }
}

fn filled(pixels: Pixels, mut bytes: Vec<u8>) -> Pixels {
    if pixels.format == Format::Rgb8 {
        let texels = bytes.len() / 4;
        (1..texels).for_each(|texel| bytes.copy_within(4 * texel..4 * texel + 3, 3 * texel));
        bytes.truncate(3 * texels);
    }
    Pixels { bytes, ..pixels }
}

fn query_result(passed: bool) -> Pixels {
    Pixels {
        size: [1, 1],
        format: Format::R8,
        row_order: RowOrder::TopFirst,
        bytes: vec![passed.into()],
    }
}

fn first_instance_error() -> Error {
    error!(
        Unsupported(IndirectFirstInstance),
        "an indirect draw of an earlier frame was left out, as its first instance was not 0; that \
         needs the capability IndirectFirstInstance, which this device lacks"
    )
}
