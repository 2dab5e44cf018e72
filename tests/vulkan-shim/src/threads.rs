//! Lets the threads that compile a device's pipelines share the shim of the thread that made it.

use crate::{SHIM, Shim};
use ash::vk::{self, Result as Code};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

type Opaque = *const std::ffi::c_void;

/// By the address of their device.
static SHIMS: Mutex<BTreeMap<usize, Arc<Mutex<Shim>>>> = Mutex::new(BTreeMap::new());

fn join(device: Opaque) {
    SHIM.set(SHIMS.lock().expect("no hook panics")[&device.addr()].clone());
}

hooks! {
    next = crate::faults::lookup;
    fn vkCreateDevice(gpu: Opaque, info: Opaque, host: Opaque, out: *mut Opaque) -> Code = |next| {
        let code = next(gpu, info, host, out);
        if code == Code::SUCCESS {
            SHIMS.lock().expect("no hook panics").insert((*out).addr(), SHIM.with_borrow(Arc::clone));
        }
        code
    };
    fn vkCreateGraphicsPipelines(
        device: Opaque, cache: u64, count: u32, infos: Opaque, host: Opaque, out: Opaque,
    ) -> Code = |next| {
        join(device);
        next(device, cache, count, infos, host, out)
    };
    fn vkCreateComputePipelines(
        device: Opaque, cache: u64, count: u32, infos: Opaque, host: Opaque, out: Opaque,
    ) -> Code = |next| {
        join(device);
        next(device, cache, count, infos, host, out)
    };
}
