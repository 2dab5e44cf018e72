//! The state that is set by commands rather than compiled into pipelines, where the device can.
//!
//! Pipelines that differ only in it are compiled once, and a switch between them binds nothing.

use crate::convert;
use crate::device::features::Features;
use crate::device::workarounds::Workarounds;
use arrayvec::ArrayVec;
use ash::vk::{self, DynamicState as State};
use std::ffi::CStr;
use upright_core::{ColorMask, Cull, Depth, FrontFace, MAX_COLOR_BUFFERS};

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Raster {
    pub cull: Cull,
    pub front_face: FrontFace,
    pub depth: Depth,
}

/// The masks of so many colour slots.
pub(crate) type Masks = ([ColorMask; MAX_COLOR_BUFFERS], u8);

/// What a pipeline leaves to commands.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Values {
    pub raster: Option<Raster>,
    pub masks: Option<Masks>,
}

pub(crate) const RASTER_STATES: [State; 5] = [
    State::CULL_MODE,
    State::FRONT_FACE,
    State::DEPTH_TEST_ENABLE,
    State::DEPTH_WRITE_ENABLE,
    State::DEPTH_COMPARE_OP,
];

struct RasterCalls {
    cull: vk::PFN_vkCmdSetCullMode,
    front_face: vk::PFN_vkCmdSetFrontFace,
    depth_test: vk::PFN_vkCmdSetDepthTestEnable,
    depth_write: vk::PFN_vkCmdSetDepthWriteEnable,
    depth_compare: vk::PFN_vkCmdSetDepthCompareOp,
}

pub(crate) struct DynamicState {
    raster: Option<RasterCalls>,
    masks: Option<vk::PFN_vkCmdSetColorWriteMaskEXT>,
}

/// # Safety
/// `T` is the type of the function of this name.
unsafe fn load<T>(instance: &ash::Instance, device: &ash::Device, name: &CStr) -> Option<T> {
    // SAFETY: the device is the instance's, and the caller's promise.
    unsafe {
        let function = instance.get_device_proc_addr(device.handle(), name.as_ptr())?;
        Some(std::mem::transmute_copy(&function))
    }
}

impl DynamicState {
    pub fn new(
        instance: &ash::Instance,
        device: &ash::Device,
        features: &Features,
        workarounds: &Workarounds,
    ) -> Self {
        // SAFETY: each field has the type of its function.
        let raster = || unsafe {
            Some(RasterCalls {
                cull: load(instance, device, c"vkCmdSetCullModeEXT")?,
                front_face: load(instance, device, c"vkCmdSetFrontFaceEXT")?,
                depth_test: load(instance, device, c"vkCmdSetDepthTestEnableEXT")?,
                depth_write: load(instance, device, c"vkCmdSetDepthWriteEnableEXT")?,
                depth_compare: load(instance, device, c"vkCmdSetDepthCompareOpEXT")?,
            })
        };
        // SAFETY: likewise.
        let masks = || unsafe { load(instance, device, c"vkCmdSetColorWriteMaskEXT") };
        let is_wanted = workarounds.prefers_dynamic_state;
        Self {
            raster: (is_wanted && features.dynamic_raster).then(raster).flatten(),
            masks: (is_wanted && features.dynamic_masks).then(masks).flatten(),
        }
    }

    pub fn has_raster(&self) -> bool {
        self.raster.is_some()
    }

    pub fn has_masks(&self) -> bool {
        self.masks.is_some()
    }

    /// Sets what differs between the values of the last graphics pipeline and those of the next.
    ///
    /// # Safety
    /// The command buffer is recording, and has the old values.
    #[inline]
    pub unsafe fn set(&self, to: vk::CommandBuffer, old: &Values, new: &Values) {
        if let (Some(calls), Some(raster)) = (&self.raster, new.raster) {
            let Raster { cull, front_face, depth } = raster;
            // SAFETY: the caller's promise, and the feature is on.
            unsafe {
                if old.raster.is_none_or(|it| it.cull != cull) {
                    (calls.cull)(to, convert::cull(cull));
                }
                if old.raster.is_none_or(|it| it.front_face != front_face) {
                    (calls.front_face)(to, convert::front_face(front_face));
                }
                if old.raster.is_none_or(|it| it.depth != depth) {
                    (calls.depth_test)(to, (depth != Depth::OFF).into());
                    (calls.depth_write)(to, depth.write.into());
                    (calls.depth_compare)(to, convert::compare(depth.compare));
                }
            }
        }
        if let (Some(call), Some((masks, slots))) = (self.masks, &new.masks)
            && old.masks != new.masks
        {
            let masks: ArrayVec<_, MAX_COLOR_BUFFERS> =
                masks[..usize::from(*slots)].iter().map(|&it| convert::color_mask(it)).collect();
            // SAFETY: likewise, and a pipeline has no more slots than the device.
            unsafe { call(to, 0, masks.len() as u32, masks.as_ptr()) };
        }
    }
}
