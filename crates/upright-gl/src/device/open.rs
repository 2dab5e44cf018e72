//! Choosing an adapter, and `Device`: a context with its functions, state and capabilities.
//!
//! All layers above work on a `Device` between its `enter` and its `leave`.

use super::api::Api;
use super::debug::Debugger;
use super::features::{Features, NATIVE};
use super::platform::{Context, Extensions, Loader};
use super::state::State;
use super::workarounds::Workarounds;
use super::{caps, defaults, probes};
use glow::HasContext;
use std::sync::Arc;
use upright_core::backend::Options;
use upright_core::{Adapter, Caps, Result, error};

pub(crate) struct Device {
    /// Before `api`, which holds the debug callback that the context may call to the last.
    pub context: Context,
    pub api: Api,
    pub state: State,
    pub caps: Caps,
    /// Whether a host also draws with the context, between our calls.
    pub shared: bool,
    vertex_array: glow::VertexArray,
}

/// What has been found out about a context before anything is made in it.
struct Inspected {
    gl: Arc<glow::Context>,
    extensions: Extensions,
    features: Features,
    adapter: Adapter,
}

impl Inspected {
    /// The context is current.
    fn new(gl: Arc<glow::Context>, loader: Loader<'_>) -> Result<Self> {
        const UNMASKED_RENDERER: u32 = 0x9246;
        let extensions = Extensions::load(&gl, loader);
        let features = Features::of(&gl, &extensions)?;
        let masked = !NATIVE && extensions.has(&gl, "WEBGL_debug_renderer_info");
        let name = if masked { UNMASKED_RENDERER } else { glow::RENDERER };
        // SAFETY: the context is current, and the name is one of its strings.
        let adapter = caps::adapter(unsafe { gl.get_parameter_string(name) });
        Ok(Self { gl, extensions, features, adapter })
    }

    fn of_own((context, gl): (Context, glow::Context)) -> Result<(Context, Self)> {
        // Hosts share their contexts as `Arc`s, on the web too.
        #[allow(clippy::arc_with_non_send_sync)]
        let inspected = context.with_loader(|loader| Self::new(Arc::new(gl), loader))?;
        Ok((context, inspected))
    }
}

/// The GPUs that a device without a window can be opened on. GL names a GPU only to a context, so
/// this makes one on each, and leaves none current.
pub fn adapters() -> Vec<Adapter> {
    let options = Options::default();
    let candidates = Context::candidates(&options).unwrap_or_default().into_iter();
    let opened = candidates.map(|it| Context::open(it, &options).and_then(Inspected::of_own));
    opened.flatten().map(|(_, inspected)| inspected.adapter).collect()
}

impl Device {
    /// Makes a context that can show `options.window`, or else one that needs no display.
    pub fn open(options: &Options) -> Result<Self> {
        let rank = |inspected: &Inspected| options.power.rank(inspected.adapter.kind);
        let (mut best, mut failure) = (None::<(Context, Inspected)>, None);
        for candidate in Context::candidates(options)? {
            if best.as_ref().is_some_and(|(_, best)| {
                rank(best) == 0 || candidate.software || options.adapter.is_some()
            }) {
                break;
            }
            match Context::open(candidate, options).and_then(Inspected::of_own) {
                Ok((_, it))
                    if options.adapter.as_ref().is_some_and(|name| *name != it.adapter.name) => {}
                Ok(new) if best.as_ref().is_none_or(|old| rank(&new.1) < rank(&old.1)) => {
                    best = Some(new);
                }
                Ok(_) => {}
                Err(error) => failure = Some(error),
            }
        }
        let (context, inspected) = best.ok_or_else(|| match (&options.adapter, failure) {
            (None, Some(failure)) => failure,
            (name, _) => {
                let name = name.as_deref().unwrap_or_default();
                error!(NoDevice, "GL has no adapter \"{name}\" here; choose one that is listed")
            }
        })?;
        Self::new(context, inspected, options, false)
    }

    /// A device in a host's context, which is current.
    pub fn adopt(gl: Arc<glow::Context>, loader: Loader<'_>, options: &Options) -> Result<Self> {
        Self::new(Context::hosted(loader), Inspected::new(gl, loader)?, options, true)
    }

    fn new(
        mut context: Context,
        found: Inspected,
        options: &Options,
        shared: bool,
    ) -> Result<Self> {
        let Inspected { gl, mut extensions, mut features, adapter } = found;
        if !context.make_current() {
            return Err(error!(DeviceLost, "the GL context was lost as it was made; try again"));
        }
        // SAFETY: the context is current, and these are two of its strings.
        let [vendor, version] =
            [glow::VENDOR, glow::VERSION].map(|name| unsafe { gl.get_parameter_string(name) });
        let workarounds = Workarounds::of(&vendor, &adapter.name, &version, options.debug);
        features.robust &= !workarounds.distrust_robustness;
        #[cfg(not(target_arch = "wasm32"))]
        if workarounds.distrust_base_vertex {
            extensions.forgo_base_vertex();
        }
        if workarounds.never_invalidate {
            (features.implicit_resolves, features.fetches_color) = (0, false);
        }
        let debugger = match options.debug {
            true => Debugger::listening(&mut extensions, shared),
            false => Debugger::default(),
        };
        // A failure from here on must drop the context first, as the fields' order does.
        let (api, context) = (Api::new(gl, extensions, features, workarounds, debugger), context);
        // Whoever used the context before may have left errors.
        api.take_errors().for_each(drop);
        let (vertex_array, mut state) = (api.create_vertex_array()?, State::default());
        defaults::set_up(&api, &mut state, vertex_array);
        let driver = format!("{} {version}", adapter.name);
        let encoded =
            probes::resolves_encoded_srgb(&api, &mut state, &driver).inspect_err(|_| {
                defaults::restore(&api, &mut state);
                api.delete_vertex_array(vertex_array);
            })?;
        let caps = caps::query(&api, adapter, encoded);
        let device = Self { context, api, state, caps, shared, vertex_array };
        device.api.check_reset().map(|()| device)
    }

    /// Makes the context current, for calls that need and change none of its state.
    #[inline]
    pub fn make_current(&mut self) -> Result<()> {
        self.api.check_alive()?;
        if self.context.make_current() { Ok(()) } else { Err(self.api.lose()) }
    }

    /// Makes the context current for deleting objects, which needs none of its state. If that fails
    /// the context is lost, and deleting frees only our own records.
    pub fn for_deleting(&mut self) -> &mut Self {
        _ = self.make_current();
        self
    }

    /// For a pool that lets a buffer go. Trims that free nothing so call no driver.
    pub fn release_buffer(&mut self, raw: glow::Buffer) {
        let Self { api, state, .. } = self.for_deleting();
        state.delete_buffer(api, raw);
    }

    /// Makes the context current, and in the state that `state` says.
    #[inline]
    pub fn enter(&mut self) -> Result<()> {
        self.make_current()?;
        if self.context.changed_hands() || self.shared {
            // They are someone else's, and would pass for failures of ours.
            self.api.take_errors().for_each(drop);
            self.set_up();
        }
        Ok(())
    }

    /// Follows someone else's use of the context.
    pub fn set_up(&mut self) {
        defaults::set_up(&self.api, &mut self.state, self.vertex_array);
    }

    /// Precedes someone else's use of the context.
    pub fn leave(&mut self) {
        defaults::restore(&self.api, &mut self.state);
        self.api.collect_errors_if_cheap();
    }
}

// A host's context, or a canvas's, outlives the device.
impl Drop for Device {
    fn drop(&mut self) {
        if self.enter().is_ok() {
            defaults::restore(&self.api, &mut self.state);
        }
        self.api.delete_vertex_array(self.vertex_array);
    }
}
