//! The functions that glow lacks, or loads only under a name that ES does not promise.
//!
//! Each is loaded only if the context advertises it, and under the suffix that goes with that: a
//! loader may return a stub for any name. A method whose function is missing does nothing.

use crate::convert;
use glow::HasContext;
use std::ffi::{CStr, CString, c_char, c_void};
use upright_core::command::Item;
use upright_core::{Blend, ColorMask, IndexFormat};

/// Finds the functions that glow does not load: the `get_proc_address` of the context's display.
pub type Loader<'a> = &'a dyn Fn(&CStr) -> *const c_void;

/// Takes the source, type and text of a debug message.
type Listener = Box<dyn Fn(u32, u32, &str) + Send + Sync>;
/// A texture, its target, a level, and the x, y and z of a texel.
pub(crate) type TexturePoint = (glow::Texture, u32, u32, [u32; 3]);

type Call1 = unsafe extern "system" fn(u32);
type Call2 = unsafe extern "system" fn(u32, u32);
type Named = unsafe extern "system" fn(u32, u32, i32, *const u8);
type Callback = unsafe extern "system" fn(u32, u32, u32, u32, i32, *const c_char, *const c_void);
#[rustfmt::skip]
type CopyImage = unsafe extern "system" fn(
    u32, u32, u32, u32, u32, u32, u32, u32, u32, u32, u32, u32, u32, u32, u32,
);
type TextureView = unsafe extern "system" fn(u32, u32, u32, u32, u32, u32, u32, u32);

pub struct Extensions {
    clip_control: Option<Call2>,
    provoking_vertex: Option<Call1>,
    polygon_mode: Option<Call2>,
    clamp_color: Option<Call2>,
    sample_mask: Option<Call2>,
    restart_index: Option<Call1>,
    reset_status: Option<unsafe extern "system" fn() -> u32>,
    query_u32: Option<unsafe extern "system" fn(u32, u32, *mut u32)>,
    query_u64: Option<unsafe extern "system" fn(u32, u32, *mut u64)>,
    base_vertex: Option<unsafe extern "system" fn(u32, u32, u32, usize, u32, i32)>,
    multi_draw_arrays: Option<unsafe extern "system" fn(u32, usize, u32, u32)>,
    multi_draw_elements: Option<unsafe extern "system" fn(u32, u32, usize, u32, u32)>,
    arrays_from_instance: Option<unsafe extern "system" fn(u32, u32, u32, u32, u32)>,
    elements_from_instance: Option<unsafe extern "system" fn(u32, u32, u32, usize, u32, i32, u32)>,
    copy_image: Option<CopyImage>,
    texture_view: Option<TextureView>,
    attach_with_samples: Option<unsafe extern "system" fn(u32, u32, u32, u32, u32, u32)>,
    allocate_on_tile: Option<unsafe extern "system" fn(u32, u32, u32, u32, u32)>,
    indexed: Option<Indexed>,
    debug: Option<Debug>,
    /// The driver holds its address, so it must outlive the context.
    listener: Option<Box<Listener>>,
}

struct Indexed {
    enable: Call2,
    disable: Call2,
    color_mask: unsafe extern "system" fn(u32, u8, u8, u8, u8),
    factors: unsafe extern "system" fn(u32, u32, u32, u32, u32),
    operations: unsafe extern "system" fn(u32, u32, u32),
}

struct Debug {
    enable: Call1,
    callback: unsafe extern "system" fn(Callback, *const c_void),
    label: Named,
    push_group: Named,
    pop_group: unsafe extern "system" fn(),
}

/// # Safety
/// `text` ends with a NUL, and `listener` points at a live `Listener`.
unsafe extern "system" fn forward(
    source: u32,
    kind: u32,
    _id: u32,
    _severity: u32,
    _length: i32,
    text: *const c_char,
    listener: *const c_void,
) {
    // SAFETY: the caller's promise.
    let (listener, text) = unsafe { (&*listener.cast::<Listener>(), CStr::from_ptr(text)) };
    // A logger's panic must not unwind into the driver.
    let call = std::panic::AssertUnwindSafe(|| listener(source, kind, &text.to_string_lossy()));
    _ = std::panic::catch_unwind(call);
}

#[inline(never)]
fn advertises(gl: &glow::Context, extension: &str) -> bool {
    gl.supported_extensions().contains(&format!("GL_{extension}"))
}

#[inline(never)]
fn address(loader: Loader<'_>, name: &str, suffix: Option<&str>) -> Option<*const c_void> {
    Some(loader(&CString::new([name, suffix?].concat()).ok()?)).filter(|it| !it.is_null())
}

/// # Safety
/// `F` is the type of the function of that name.
unsafe fn find<F>(loader: Loader<'_>, name: &str, suffix: Option<&str>) -> Option<F> {
    let address = address(loader, name, suffix)?;
    // SAFETY: `F` is a function pointer, and the address is not null.
    Some(unsafe { std::mem::transmute_copy::<*const c_void, F>(&address) })
}

impl Extensions {
    pub fn load(gl: &glow::Context, loader: Loader<'_>) -> Self {
        const NEVER: u32 = u32::MAX;
        let (es, version) =
            (gl.version().is_embedded, gl.version().major * 10 + gl.version().minor);
        // The suffix of a function that is core in these versions of ES and desktop GL, or else
        // comes with one of these extensions.
        let suffix = |[es_core, desktop_core]: [u32; 2], extensions: &[&'static str]| {
            let core = version >= if es { es_core } else { desktop_core };
            let offered = extensions.iter().find(|name| advertises(gl, name));
            let suffix = |name: &&'static str| match name.split_once('_').map(|(vendor, _)| vendor)
            {
                Some("ARB") if *name != "ARB_robustness" => "",
                Some("KHR") if !es => "",
                vendor => vendor.unwrap_or_default(),
            };
            core.then_some("").or(offered.map(suffix))
        };
        let clip = suffix([NEVER, 45], &["ARB_clip_control", "EXT_clip_control"]);
        let provoking = suffix([NEVER, 32], &["ANGLE_provoking_vertex"]);
        let polygon_mode = suffix([NEVER, 0], &["NV_polygon_mode", "ANGLE_polygon_mode"]);
        let robust = suffix([32, 45], &["KHR_robustness", "EXT_robustness", "ARB_robustness"]);
        let timers = suffix([NEVER, 33], &["EXT_disjoint_timer_query"]);
        let base_vertex =
            suffix([32, 32], &["OES_draw_elements_base_vertex", "EXT_draw_elements_base_vertex"]);
        let multi_draw = suffix([NEVER, 43], &["EXT_multi_draw_indirect"]);
        let base_instance = suffix([NEVER, 42], &["ARB_base_instance", "EXT_base_instance"]);
        let copy_image = suffix([32, 43], &["OES_copy_image", "EXT_copy_image"]);
        let views = suffix([NEVER, 43], &["OES_texture_view", "EXT_texture_view"]);
        let indexed = suffix([32, 40], &["OES_draw_buffers_indexed", "EXT_draw_buffers_indexed"]);
        let on_tile = suffix([NEVER; 2], &["EXT_multisampled_render_to_texture"]).filter(|_| es);
        let debug = suffix([32, 43], &["KHR_debug"]);
        // SAFETY: the fields have the types that the GL registry gives these functions, but for
        // the signs of integers, and offsets in place of pointers.
        unsafe {
            let indexed = || {
                Some(Indexed {
                    enable: find(loader, "glEnablei", indexed)?,
                    disable: find(loader, "glDisablei", indexed)?,
                    color_mask: find(loader, "glColorMaski", indexed)?,
                    factors: find(loader, "glBlendFuncSeparatei", indexed)?,
                    operations: find(loader, "glBlendEquationSeparatei", indexed)?,
                })
            };
            let debug = || {
                Some(Debug {
                    enable: find(loader, "glEnable", Some(""))?,
                    callback: find(loader, "glDebugMessageCallback", debug)?,
                    label: find(loader, "glObjectLabel", debug)?,
                    push_group: find(loader, "glPushDebugGroup", debug)?,
                    pop_group: find(loader, "glPopDebugGroup", debug)?,
                })
            };
            Self {
                clip_control: find(loader, "glClipControl", clip),
                provoking_vertex: find(loader, "glProvokingVertex", provoking),
                polygon_mode: find(loader, "glPolygonMode", polygon_mode),
                clamp_color: find(loader, "glClampColor", suffix([NEVER, 30], &[])),
                sample_mask: find(loader, "glSampleMaski", suffix([31, 32], &[])),
                restart_index: find(loader, "glPrimitiveRestartIndex", suffix([NEVER, 31], &[])),
                reset_status: find(loader, "glGetGraphicsResetStatus", robust),
                query_u32: find(loader, "glGetQueryObjectuiv", Some("")),
                query_u64: find(loader, "glGetQueryObjectui64v", timers),
                base_vertex: find(loader, "glDrawElementsInstancedBaseVertex", base_vertex),
                multi_draw_arrays: find(loader, "glMultiDrawArraysIndirect", multi_draw),
                multi_draw_elements: find(loader, "glMultiDrawElementsIndirect", multi_draw),
                arrays_from_instance: find(
                    loader,
                    "glDrawArraysInstancedBaseInstance",
                    base_instance,
                ),
                elements_from_instance: find(
                    loader,
                    "glDrawElementsInstancedBaseVertexBaseInstance",
                    base_instance,
                ),
                copy_image: find(loader, "glCopyImageSubData", copy_image),
                texture_view: find(loader, "glTextureView", views),
                attach_with_samples: find(loader, "glFramebufferTexture2DMultisample", on_tile),
                allocate_on_tile: find(loader, "glRenderbufferStorageMultisample", on_tile),
                indexed: indexed(),
                debug: debug(),
                listener: None,
            }
        }
    }

    /// Takes the name without its `GL_`.
    pub fn has(&self, gl: &glow::Context, extension: &str) -> bool {
        advertises(gl, extension)
    }

    pub fn has_clip_control(&self) -> bool {
        self.clip_control.is_some()
    }

    pub fn has_provoking_vertex(&self) -> bool {
        self.provoking_vertex.is_some()
    }

    pub fn has_wireframe(&self) -> bool {
        self.polygon_mode.is_some()
    }

    pub fn may_be_in_wireframe(&self) -> bool {
        self.has_wireframe()
    }

    pub fn has_timers(&self) -> bool {
        self.query_u64.is_some()
    }

    pub fn has_indexed_outputs(&self) -> bool {
        self.indexed.is_some()
    }

    pub fn has_base_vertex(&self) -> bool {
        self.base_vertex.is_some()
    }

    pub fn forgo_base_vertex(&mut self) {
        self.base_vertex = None;
    }

    pub fn has_multi_draw(&self) -> bool {
        self.multi_draw_arrays.is_some() && self.multi_draw_elements.is_some()
    }

    /// That is WebGL's multi-draw. Here the indirect one takes its place.
    pub fn has_draw_lists(&self) -> bool {
        false
    }

    pub unsafe fn draw_list(&self, _: u32, _: Option<u32>, _: &[i32], _: &[i32]) {}

    pub fn has_first_instance(&self) -> bool {
        self.arrays_from_instance.is_some() && self.elements_from_instance.is_some()
    }

    /// Draws so many instances of an item, from a first one on.
    ///
    /// # Safety
    /// The draw reaches no memory outside the bound buffers.
    #[inline]
    pub unsafe fn draw_from_instance(
        &self,
        mode: u32,
        indices: Option<IndexFormat>,
        item: &Item,
        [first, instances]: [u32; 2],
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            match (indices, self.arrays_from_instance, self.elements_from_instance) {
                (None, Some(call), _) => call(mode, item.first, item.count, instances, first),
                (Some(format), _, Some(call)) => {
                    let (kind, at) =
                        (convert::index_type(format), (item.first * format.bytes()) as usize);
                    call(mode, item.count, kind, at, instances, item.base_vertex, first)
                }
                _ => {}
            }
        }
    }

    pub fn has_copy_image(&self) -> bool {
        self.copy_image.is_some()
    }

    pub fn has_texture_views(&self) -> bool {
        self.texture_view.is_some()
    }

    pub fn has_samples_on_tile(&self) -> bool {
        self.attach_with_samples.is_some() && self.allocate_on_tile.is_some()
    }

    /// Attaches level 0 of the bound 2D texture for drawing, with samples that only the tiles hold.
    pub fn attach_with_samples(&self, point: u32, texture: glow::Texture, samples: u32) {
        let (framebuffer, target) = (glow::DRAW_FRAMEBUFFER, glow::TEXTURE_2D);
        // SAFETY: the context is current and advertises this, and GL checks every argument.
        self.attach_with_samples.inspect(|call| unsafe {
            call(framebuffer, point, target, texture.0.get(), 0, samples)
        });
    }

    /// Gives the bound renderbuffer such samples.
    pub fn allocate_on_tile(&self, samples: u32, format: u32, [width, height]: [u32; 2]) {
        // SAFETY: the context is current and advertises this, and GL checks every argument.
        self.allocate_on_tile
            .inspect(|call| unsafe { call(glow::RENDERBUFFER, samples, format, width, height) });
    }

    /// The counts that a format can be multisampled with, and perhaps zeros.
    pub fn sample_counts(&self, gl: &glow::Context, target: u32, format: u32) -> Vec<i32> {
        let mut counts = vec![0; 32];
        // SAFETY: the context is current, and GL is told how many counts fit.
        unsafe { gl.get_internal_format_i32_slice(target, format, glow::SAMPLES, &mut counts) };
        counts
    }

    /// Sets the range of clip depth and the vertex that gives flat varyings, where they can be.
    pub fn set_conventions(&self, depth: u32, vertex: u32) {
        // SAFETY: the context is current, and it advertises these.
        unsafe {
            self.clip_control.inspect(|call| call(glow::LOWER_LEFT, depth));
            self.provoking_vertex.inspect(|call| call(vertex));
        }
    }

    pub fn set_sample_mask(&self, mask: u32) {
        // SAFETY: the context is current, and it advertises this.
        self.sample_mask.inspect(|call| unsafe { call(0, mask) });
    }

    pub fn set_restart_index(&self, index: u32) {
        // SAFETY: the context is current, and it advertises this.
        self.restart_index.inspect(|call| unsafe { call(index) });
    }

    pub fn set_wireframe(&self, on: bool) {
        let mode = if on { glow::LINE } else { glow::FILL };
        // SAFETY: the context is current, and it advertises this.
        self.polygon_mode.inspect(|call| unsafe { call(glow::FRONT_AND_BACK, mode) });
    }

    /// By default desktop GL reads negative snorm texels as zero.
    pub fn clamp_reads(&self, on: bool) {
        let clamp = if on { glow::FIXED_ONLY } else { glow::FALSE.into() };
        // SAFETY: the context is current, and it advertises this.
        self.clamp_color.inspect(|call| unsafe { call(glow::CLAMP_READ_COLOR, clamp) });
    }

    pub fn set_output(&self, index: u32, blend: Option<Blend>, mask: ColorMask) {
        let Some(indexed) = &self.indexed else { return };
        let [red, green, blue, alpha] = convert::color_mask(mask).map(u8::from);
        // SAFETY: the context is current, and it advertises these.
        unsafe {
            (indexed.color_mask)(index, red, green, blue, alpha);
            let Some((factors, operations)) = blend.map(convert::blend) else {
                return (indexed.disable)(glow::BLEND, index);
            };
            (indexed.enable)(glow::BLEND, index);
            (indexed.factors)(index, factors[0], factors[1], factors[2], factors[3]);
            (indexed.operations)(index, operations[0], operations[1]);
        }
    }

    /// Takes the mode, count, index type, byte offset and instances, as GL does.
    ///
    /// # Safety
    /// The indices lie in the bound buffer, and reach no memory outside the vertex buffers.
    pub unsafe fn draw_from_base_vertex(
        &self,
        [mode, count, kind, at, instances]: [u32; 5],
        base: i32,
    ) {
        // SAFETY: the caller's promise.
        self.base_vertex
            .inspect(|call| unsafe { call(mode, count, kind, at as usize, instances, base) });
    }

    /// # Safety
    /// So many arguments lie in the bound buffer from `at` on, and reach no memory outside the others.
    pub unsafe fn multi_draw(
        &self,
        mode: u32,
        index_type: Option<u32>,
        [at, count, stride]: [u32; 3],
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            match (index_type, self.multi_draw_arrays, self.multi_draw_elements) {
                (None, Some(call), _) => call(mode, at as usize, count, stride),
                (Some(kind), _, Some(call)) => call(mode, kind, at as usize, count, stride),
                _ => {}
            }
        }
    }

    pub fn copy_image(
        &self,
        from: TexturePoint,
        to: TexturePoint,
        [width, height, depth]: [u32; 3],
    ) {
        let ((a, a_target, a_level, [ax, ay, az]), (b, b_target, b_level, [bx, by, bz])) =
            (from, to);
        let (a, b) = (a.0.get(), b.0.get());
        // SAFETY: the context is current and advertises this, and GL checks every argument.
        #[rustfmt::skip]
        self.copy_image.inspect(|call| unsafe {
            call(
                a, a_target, a_level, ax, ay, az, b, b_target, b_level, bx, by, bz,
                width, height, depth,
            )
        });
    }

    /// Makes `view`, which has never been bound, show so many levels and layers of a texture.
    pub fn view(
        &self,
        view: glow::Texture,
        of: (glow::Texture, u32),
        format: u32,
        extent: [u32; 2],
    ) {
        let (view, (texture, target), [levels, layers]) = (view.0.get(), of, extent);
        // SAFETY: the context is current and advertises this, and GL checks every argument.
        self.texture_view.inspect(|call| unsafe {
            call(view, target, texture.0.get(), format, 0, levels, 0, layers)
        });
    }

    /// Has the driver call `listener` with its messages, and tells whether it can.
    pub fn listen(&mut self, listener: Listener) -> bool {
        let Some(debug) = &self.debug else { return false };
        let listener: &Listener = self.listener.insert(Box::new(listener));
        // SAFETY: the context is current and advertises these, and is destroyed before `self`.
        unsafe {
            (debug.enable)(glow::DEBUG_OUTPUT);
            (debug.enable)(glow::DEBUG_OUTPUT_SYNCHRONOUS);
            (debug.callback)(forward, std::ptr::from_ref(listener).cast());
        }
        true
    }

    pub fn label(&self, kind: u32, object: u32, name: &str) {
        if let Some(debug) = &self.debug {
            // SAFETY: the context is current and advertises this; the text goes with its length.
            unsafe { (debug.label)(kind, object, name.len() as i32, name.as_ptr()) }
        }
    }

    pub fn push_marker(&self, name: &str) {
        if let Some(debug) = &self.debug {
            let source = glow::DEBUG_SOURCE_APPLICATION;
            // SAFETY: the context is current and advertises this; the text goes with its length.
            unsafe { (debug.push_group)(source, 0, name.len() as i32, name.as_ptr()) }
        }
    }

    pub fn pop_marker(&self) {
        if let Some(debug) = &self.debug {
            // SAFETY: the context is current, and it advertises this.
            unsafe { (debug.pop_group)() }
        }
    }

    pub fn was_reset(&self) -> bool {
        // SAFETY: the context is current, and it advertises this.
        self.reset_status.is_some_and(|call| unsafe { call() } != glow::NO_ERROR)
    }

    pub fn query_u32(&self, _: &glow::Context, query: glow::Query, name: u32) -> u32 {
        let mut value = 0;
        // SAFETY: the context is current and made the query; GL writes one number.
        self.query_u32.inspect(|call| unsafe { call(query.0.get(), name, &mut value) });
        value
    }

    pub fn timer_result(&self, _: &glow::Context, query: glow::Query) -> u64 {
        let mut value = 0;
        // SAFETY: the context is current and made the query; GL writes one number.
        self.query_u64
            .inspect(|call| unsafe { call(query.0.get(), glow::QUERY_RESULT, &mut value) });
        value
    }
}
