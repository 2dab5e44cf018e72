//! Opening a device, and closing it.

use crate::api::Api;
use crate::caps::Features;
use crate::platform::{Context, Extensions, Loader};
use crate::{Gl, NATIVE, cache::Binaries, caps, quirks::Quirks, sampler};
use std::sync::Arc;
use upright_core::Result;
use upright_core::backend::Options;

/// Makes a context that can show `options.window`, or else one that needs no display.
pub fn open(options: &Options) -> Result<Gl> {
    let (context, gl) = Context::open(options)?;
    let (extensions, features) = context.with_loader(|loader| inspect(&gl, loader))?;
    // Hosts share their contexts as `Arc`s, on the web too.
    #[allow(clippy::arc_with_non_send_sync)]
    let api = Api::new(Arc::new(gl), extensions, features);
    Gl::new(context, api, options)
}

/// Finds out what the current context offers.
pub(crate) fn inspect(gl: &glow::Context, loader: Loader<'_>) -> Result<(Extensions, Features)> {
    let extensions = Extensions::load(gl, loader);
    let features = Features::of(gl, &extensions)?;
    Ok((extensions, features))
}

impl Gl {
    /// The context is current.
    pub(crate) fn new(context: Context, mut api: Api, options: &Options) -> Result<Self> {
        // Whoever used the context before may have left errors.
        api.take_errors().for_each(drop);
        if options.debug {
            api.listen();
        }
        let caps = caps::query(&api);
        api.quirks = Quirks::of(&caps.device_name, &caps.driver);
        let mut gl = Self {
            caps,
            state: Default::default(),
            shared: false,
            vertex_array: api.create_vertex_array()?,
            transit: crate::transit::Transit::new(api.create_buffer()?),
            nearest: sampler::nearest(&api)?,
            images: Default::default(),
            buffers: Default::default(),
            samplers: Default::default(),
            layouts: Vec::new(),
            groups: Default::default(),
            programs: Default::default(),
            pipelines: Default::default(),
            lists: Default::default(),
            reads: Default::default(),
            framebuffers: Default::default(),
            mirrors: Vec::new(),
            binaries: Binaries::parse(if NATIVE { &options.pipeline_cache } else { &[] }),
            staging: Default::default(),
            queue: Default::default(),
            timers: Default::default(),
            surfaces: Default::default(),
            presenter: None,
            api,
            context,
        };
        gl.state.take_over(&gl.api, gl.vertex_array);
        gl.api.check_reset()?;
        Ok(gl)
    }
}

// A host's context, or a canvas's, outlives the device, so every object is deleted by name.
impl Drop for Gl {
    fn drop(&mut self) {
        if self.reach().is_ok() {
            if self.shared {
                self.take_from_host();
            }
            self.state.hand_back(&self.api);
        }
        let api = &self.api;
        self.framebuffers.delete_all(api);
        self.images.drain().for_each(|image| image.delete(api));
        self.buffers.drain().for_each(|buffer| api.delete_buffer(buffer.raw));
        self.samplers.drain().for_each(|sampler| api.delete_sampler(sampler));
        self.programs.drain().for_each(|program| program.delete(api));
        self.reads.slots.drain().for_each(|read| read.delete(api));
        self.timers.delete_all(api);
        self.queue.delete_all(api);
        if let Some(presenter) = &self.presenter {
            api.delete_program(presenter.program);
        }
        self.transit.delete_all(api);
        api.delete_sampler(self.nearest);
        api.delete_vertex_array(self.vertex_array);
        for surface in self.surfaces.drain() {
            self.context.destroy_surface(surface);
        }
    }
}
