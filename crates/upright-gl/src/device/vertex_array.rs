//! The device's one vertex array: its attributes, vertex buffers and index buffer.
//!
//! ES 3.1 and GL 4.3 keep formats and buffers apart. Older contexts set both with each pointer.

use super::api::Api;
use crate::convert;
use glow::HasContext;
use upright_core::{MAX_VERTEX_BUFFERS, Scalar, VertexFormat};

/// The slot after the users' own, through which shaders read an indirect draw's arguments.
pub(crate) const ARGUMENTS_SLOT: usize = MAX_VERTEX_BUFFERS;

/// Stores `value` and tells whether that was a change.
#[inline(always)]
pub(crate) fn change<T: PartialEq>(known: &mut Option<T>, value: T) -> bool {
    let changed = known.as_ref() != Some(&value);
    if changed {
        *known = Some(value);
    }
    changed
}

/// An attribute with the layout of its buffer.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Attribute {
    pub location: u8,
    pub slot: u8,
    pub format: VertexFormat,
    pub per_instance: bool,
    pub offset: u16,
    pub stride: u16,
}

#[derive(Default)]
pub(crate) struct VertexArray {
    attributes: Vec<Attribute>,
    /// A bit for each location.
    enabled: u32,
    buffers: [Option<(glow::Buffer, u32)>; ARGUMENTS_SLOT + 1],
    indices: Option<glow::Buffer>,
}

impl VertexArray {
    #[inline]
    pub fn set_attributes(&mut self, api: &Api, attributes: &[Attribute]) {
        if self.attributes != attributes {
            self.replace_attributes(api, attributes);
        }
    }

    fn replace_attributes(&mut self, api: &Api, attributes: &[Attribute]) {
        let gl = &api.gl;
        let enabled = attributes.iter().fold(0, |all, attribute| all | 1 << attribute.location);
        // SAFETY: the context is current, our vertex array is bound, and locations are in range.
        unsafe {
            for location in (0..32).filter(|bit| (enabled ^ self.enabled) >> bit & 1 != 0) {
                match enabled >> location & 1 {
                    0 => gl.disable_vertex_attrib_array(location),
                    _ => gl.enable_vertex_attrib_array(location),
                }
            }
            for attribute in attributes {
                let (location, slot) = (attribute.location.into(), attribute.slot.into());
                let divisor = attribute.per_instance.into();
                if !api.features.es31() {
                    // To a pointer, a stride of 0 means packed; this keeps it on its first element.
                    let divisor = if attribute.stride == 0 { i32::MAX as u32 } else { divisor };
                    gl.vertex_attrib_divisor(location, divisor);
                    continue;
                }
                let (number, normalized) = convert::vertex_type(attribute.format);
                let (size, offset) =
                    (attribute.format.components() as i32, attribute.offset.into());
                match attribute.format.scalar() {
                    Scalar::Float => {
                        gl.vertex_attrib_format_f32(location, size, number, normalized, offset)
                    }
                    _ => gl.vertex_attrib_format_i32(location, size, number, offset),
                }
                gl.vertex_attrib_binding(location, slot);
                gl.vertex_binding_divisor(slot, divisor);
            }
        }
        self.enabled = enabled;
        self.buffers = Default::default();
        self.attributes.clear();
        self.attributes.extend_from_slice(attributes);
    }

    /// Points the attributes at the buffer and offset that `source` gives for the first of each slot.
    #[inline]
    pub fn bind_buffers(&mut self, api: &Api, source: impl Fn(&Attribute) -> (glow::Buffer, u32)) {
        for attributes in self.attributes.chunk_by(|a, b| a.slot == b.slot) {
            let Attribute { slot, stride, .. } = attributes[0];
            let (buffer, start) = source(&attributes[0]);
            if !change(&mut self.buffers[usize::from(slot)], (buffer, start)) {
                continue;
            }
            let (gl, start, stride) = (&api.gl, start as i32, stride.into());
            // SAFETY: the context is current and our vertex array is bound. Pointers are offsets,
            // as a live buffer is bound.
            unsafe {
                if api.features.es31() {
                    gl.bind_vertex_buffer(slot.into(), Some(buffer), start, stride);
                    continue;
                }
                gl.bind_buffer(glow::ARRAY_BUFFER, Some(buffer));
                for &Attribute { location, format, offset, .. } in attributes {
                    let (number, normalized) = convert::vertex_type(format);
                    let (location, size) = (location.into(), format.components() as i32);
                    let at = start.saturating_add(offset.into());
                    match format.scalar() {
                        Scalar::Float => gl.vertex_attrib_pointer_f32(
                            location, size, number, normalized, stride, at,
                        ),
                        _ => gl.vertex_attrib_pointer_i32(location, size, number, stride, at),
                    }
                }
            }
        }
    }

    #[inline]
    pub fn bind_indices(&mut self, api: &Api, buffer: glow::Buffer) {
        if change(&mut self.indices, buffer) {
            // SAFETY: the context is current, our vertex array is bound, and the buffer is alive.
            unsafe { api.gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(buffer)) }
        }
    }

    pub fn forget(&mut self, buffer: glow::Buffer) {
        self.indices.take_if(|bound| *bound == buffer);
        for slot in &mut self.buffers {
            slot.take_if(|bound| bound.0 == buffer);
        }
    }
}
