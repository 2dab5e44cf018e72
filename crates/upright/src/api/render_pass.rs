//! The settings of a render pass.

use super::device::Device;
use crate::command::pass::{Ops, PassOps};
use crate::handle::color::{Color, check_depth};
use crate::handle::target::{Purpose, RenderTarget, Signature, WeakTarget};
use crate::handle::texture::Texture;
use smol_str::SmolStr;
use std::panic::Location;
use upright_core::{Error, Number, Result, bail, ensure, error};

const NAMELESS: &str = "RenderPass";

/// How a pass starts and ends on its target: clears, stores, resolves, mipmaps and resizing.
///
/// Attachments are loaded unless cleared. What is stored follows from the target and from what
/// the rest of the frame needs. The pass does not keep its target alive.
///
/// The methods that take and return the pass make it in one expression. A value that one of them
/// refuses fails every frame that runs the pass, until [`init`](Self::init). The `set_` methods
/// change a pass that is kept, and refuse at once.
///
/// ```
/// # use upright::*;
/// # let mut device = Device::headless()?;
/// let target = RenderTarget::sized(64, 64).build(&device)?;
/// let mut frame = device.frame();
/// frame.run(&RenderPass::new(&target).clear_color(Color::BLACK).clear_depth(1.0), |_draw| {});
/// frame.submit()?;
/// # Ok::<(), upright::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RenderPass {
    name: Option<SmolStr>,
    default_name: SmolStr,
    made_at: &'static Location<'static>,
    target: WeakTarget,
    kind: Signature,
    pub(super) ops: PassOps,
    resize: Option<(Follows, [f64; 2])>,
    /// The first value that a method without a result has refused.
    refusal: Option<Error>,
}

/// What a pass's target follows in size.
#[derive(Clone, Copy, Debug, Default)]
pub enum ResizeSource<'a> {
    /// Nothing.
    #[default]
    Off,
    /// The device's back buffer.
    BackBuffer,
    /// A texture.
    Texture(&'a Texture),
    /// Another target.
    Target(&'a RenderTarget),
}

#[derive(Clone, Debug)]
enum Follows {
    BackBuffer,
    Texture(Texture),
    Target(WeakTarget),
}

impl RenderPass {
    /// A pass on a target or back buffer, with the default settings.
    #[track_caller]
    pub fn new(target: &RenderTarget) -> Self {
        Self {
            name: None,
            default_name: SmolStr::new_static(NAMELESS),
            made_at: Location::caller(),
            target: target.downgrade(),
            kind: target.0.kind.clone(),
            ops: PassOps::DEFAULT,
            resize: None,
            refusal: None,
        }
    }

    /// Names it, in errors, plans, timings and debuggers.
    #[must_use]
    pub fn named(mut self, name: &str) -> Self {
        self.set_name(name);
        self
    }

    /// Clears every colour buffer first; see [`set_clear_color`](Self::set_clear_color).
    #[must_use]
    pub fn clear_color(self, color: impl Into<Color>) -> Self {
        self.with(|pass| pass.clear_colors(Some(color.into())))
    }

    /// Clears one colour buffer first.
    #[must_use]
    pub fn clear_color_at(self, index: usize, color: impl Into<Color>) -> Self {
        self.with(|pass| pass.clear_one_color(index, Some(color.into())))
    }

    /// Clears any depth first, to a value in 0..=1.
    #[must_use]
    pub fn clear_depth(self, depth: f32) -> Self {
        self.with(|pass| pass.clear_any_depth(Some(depth)))
    }

    /// Clears any stencil first.
    #[must_use]
    pub fn clear_stencil(mut self, stencil: u8) -> Self {
        self.set_clear_stencil(stencil);
        self
    }

    /// Whether colour outlasts the frame; see [`set_store_color`](Self::set_store_color).
    #[must_use]
    pub fn store_color(mut self, store: bool) -> Self {
        self.set_store_color(store);
        self
    }

    /// Whether depth outlasts the frame; see [`set_store_depth`](Self::set_store_depth).
    #[must_use]
    pub fn store_depth(mut self, store: bool) -> Self {
        self.set_store_depth(store);
        self
    }

    /// Has [`frame_update`](Self::frame_update) size the target after a source, times a scale. A
    /// frame graph calls that; [`Frame::run`](crate::Frame::run) does not.
    #[must_use]
    pub fn follow(mut self, source: ResizeSource<'_>, scale: f64) -> Self {
        self.set_resize_source(source);
        self.with(|pass| pass.scale([scale; 2]))
    }

    /// Moves it to any target, and resets all settings but the name.
    pub fn init(&mut self, target: &RenderTarget) {
        *self = Self {
            name: self.name.take(),
            default_name: self.default_name.clone(),
            made_at: self.made_at,
            ..Self::new(target)
        };
    }

    /// Moves it to a target of equal formats and samples, and keeps the settings.
    ///
    /// # Errors
    /// `Format` or `Samples` if it is of another kind, and `Destroyed`.
    pub fn set_render_target(&mut self, target: &RenderTarget) -> Result<()> {
        let (old, new) = (&self.kind, &target.0.kind);
        let check = || {
            target.check_not_destroyed()?;
            ensure!(
                (&old.colors, old.depth) == (&new.colors, new.depth),
                Format,
                "target \"{}\" has {:?} and depth {:?}, not {:?} and {:?}; use init for another \
                 kind",
                target.name(),
                new.colors,
                new.depth,
                old.colors,
                old.depth
            );
            ensure!(
                old.samples == new.samples,
                Samples,
                "target \"{}\" has {} samples, not {}; use init for another kind",
                target.name(),
                new.samples,
                old.samples
            );
            Ok(())
        };
        check().map_err(|error| self.blame(error))?;
        self.target = target.downgrade();
        Ok(())
    }

    /// Its target, unless that has been dropped or destroyed.
    pub fn render_target(&self) -> Option<RenderTarget> {
        self.target.upgrade()
    }

    /// Its name in errors, plans, timings and debuggers; by default its type's.
    pub fn name(&self) -> &str {
        self.label()
    }

    /// Renames it.
    pub fn set_name(&mut self, name: &str) {
        self.name = Some(crate::name::recurring(name));
    }

    /// Clears every colour buffer first; `None` loads them again.
    ///
    /// # Errors
    /// `Invalid` for a value that an integer format cannot hold, or that is not a number.
    pub fn set_clear_color(&mut self, color: impl Into<Option<Color>>) -> Result<()> {
        self.clear_colors(color.into()).map_err(|error| self.blame(error))
    }

    /// Like [`set_clear_color`](Self::set_clear_color), for one colour buffer.
    ///
    /// # Errors
    /// As there, and `OutOfRange` if the target has no such buffer.
    pub fn set_clear_color_at(
        &mut self,
        index: usize,
        color: impl Into<Option<Color>>,
    ) -> Result<()> {
        self.clear_one_color(index, color.into()).map_err(|error| self.blame(error))
    }

    /// Clears any depth first, to a value in 0..=1; `None` loads it again.
    ///
    /// # Errors
    /// `Invalid` outside 0..=1.
    pub fn set_clear_depth(&mut self, depth: impl Into<Option<f32>>) -> Result<()> {
        self.clear_any_depth(depth.into()).map_err(|error| self.blame(error))
    }

    /// Clears any stencil first; `None` loads it again.
    pub fn set_clear_stencil(&mut self, stencil: impl Into<Option<u8>>) {
        self.ops.stencil.clear = stencil.into().map(|stencil| [stencil.into(), 0.0, 0.0, 0.0]);
    }

    /// Whether what was drawn into the colour buffers outlasts the frame. By default it does,
    /// except for samples that are resolved. What later work in the frame needs is always kept.
    pub fn set_store_color(&mut self, store: bool) {
        self.ops.colors.iter_mut().for_each(|ops| ops.store = Some(store));
    }

    /// Like [`set_store_color`](Self::set_store_color), for one colour buffer.
    ///
    /// # Errors
    /// `OutOfRange` if the target has no such buffer.
    pub fn set_store_color_at(&mut self, index: usize, store: bool) -> Result<()> {
        self.color_ops(index).map(|ops| ops.store = Some(store))
    }

    /// Whether depth outlasts the frame. By default a depth texture does and internal depth not.
    pub fn set_store_depth(&mut self, store: bool) {
        self.ops.depth.store = Some(store);
    }

    /// Whether stencil outlasts the frame. By default it does not.
    pub fn set_store_stencil(&mut self, store: bool) {
        self.ops.stencil.store = Some(store);
    }

    /// Whether multisampled colour is resolved at the end; it is by default.
    pub fn set_resolve_color(&mut self, resolve: bool) {
        self.ops.colors.iter_mut().for_each(|ops| ops.resolve = resolve);
    }

    /// Like [`set_resolve_color`](Self::set_resolve_color), for one colour buffer.
    ///
    /// # Errors
    /// `OutOfRange` if the target has no such buffer.
    pub fn set_resolve_color_at(&mut self, index: usize, resolve: bool) -> Result<()> {
        self.color_ops(index).map(|ops| ops.resolve = resolve)
    }

    /// Whether multisampled depth is resolved at the end; it is by default.
    pub fn set_resolve_depth(&mut self, resolve: bool) {
        (self.ops.depth.resolve, self.ops.stencil.resolve) = (resolve, resolve);
    }

    /// Whether the mipmaps of the colour textures, and of a depth resolve buffer, are rebuilt
    /// afterwards; they are by default.
    pub fn set_generate_mipmaps(&mut self, generate: bool) {
        self.ops.colors.iter_mut().for_each(|ops| ops.mipmaps = generate);
        self.ops.depth.mipmaps = generate;
    }

    /// Like [`set_generate_mipmaps`](Self::set_generate_mipmaps), for one colour buffer.
    ///
    /// # Errors
    /// `OutOfRange` if the target has no such buffer.
    pub fn set_generate_mipmaps_at(&mut self, index: usize, generate: bool) -> Result<()> {
        self.color_ops(index).map(|ops| ops.mipmaps = generate)
    }

    /// What [`frame_update`](Self::frame_update) sizes the target after.
    pub fn set_resize_source(&mut self, source: ResizeSource<'_>) {
        let follows = match source {
            ResizeSource::Off => None,
            ResizeSource::BackBuffer => Some(Follows::BackBuffer),
            ResizeSource::Texture(texture) => Some(Follows::Texture(texture.clone())),
            ResizeSource::Target(target) => Some(Follows::Target(target.downgrade())),
        };
        self.resize = follows.map(|follows| (follows, [self.scale_x(), self.scale_y()]));
    }

    /// The target's width over its resize source's; 1 while resizing is off.
    pub fn scale_x(&self) -> f64 {
        self.resize.as_ref().map_or(1.0, |(_, scale)| scale[0])
    }

    /// The target's height over its resize source's; 1 while resizing is off.
    pub fn scale_y(&self) -> f64 {
        self.resize.as_ref().map_or(1.0, |(_, scale)| scale[1])
    }

    /// Sets both scales. They are positive and finite, and need a resize source.
    ///
    /// # Errors
    /// `Invalid` if they are not, or if there is none.
    pub fn set_scale(&mut self, x: f64, y: f64) -> Result<()> {
        self.scale([x, y]).map_err(|error| self.blame(error))
    }

    /// Resizes the target to its scaled resize source, rounded down and at least 1x1. A back
    /// buffer is left alone. A frame graph calls this for its passes.
    ///
    /// # Errors
    /// `Destroyed` if its target or source is gone, and those of [`RenderTarget::resize`].
    pub fn frame_update(&self, device: &Device) -> Result<()> {
        let Some((follows, scale)) = &self.resize else { return Ok(()) };
        let resize = || {
            let target = self.live_target()?;
            let gone =
                || error!(Destroyed, "its resize source was dropped or destroyed; set another");
            let source = match follows {
                Follows::BackBuffer => device.back_buffer().size(),
                Follows::Texture(texture) if texture.is_destroyed() => return Err(gone()),
                Follows::Texture(texture) => texture.size(),
                Follows::Target(source) => source.upgrade().ok_or_else(gone)?.size(),
            };
            let [width, height] =
                [0, 1].map(|axis| ((f64::from(source[axis]) * scale[axis]) as u32).max(1));
            if target.0.purpose == Purpose::BackBuffer {
                Ok(())
            } else {
                target.resize(device, width, height)
            }
        };
        resize().map_err(|error| self.blame(error))
    }

    pub(crate) fn given_name(&self) -> Option<&SmolStr> {
        self.name.as_ref()
    }

    #[inline]
    pub(crate) fn set_default_name(&mut self, name: &SmolStr) {
        if self.default_name != *name {
            self.default_name = name.clone();
        }
    }

    pub(crate) fn label(&self) -> &SmolStr {
        self.name.as_ref().unwrap_or(&self.default_name)
    }

    /// Its target, or why it cannot run.
    #[inline]
    pub(super) fn live_target(&self) -> Result<RenderTarget> {
        if let Some(error) = &self.refusal {
            return Err(error.clone());
        }
        self.target.upgrade().ok_or_else(|| {
            error!(
                Destroyed,
                "its target was dropped or destroyed; a pass does not own its target, so keep \
                 that alive, or give it a frame-local one anew in each frame"
            )
        })
    }

    /// Says which pass an error is about.
    pub(super) fn blame(&self, error: Error) -> Error {
        match self.name() {
            NAMELESS => Error::new(
                error.kind(),
                format_args!("pass \"{NAMELESS}\" from {}: {error}", self.made_at),
            ),
            name => error.within("pass", name),
        }
    }

    #[inline]
    fn with(mut self, change: impl FnOnce(&mut Self) -> Result<()>) -> Self {
        if let Err(error) = change(&mut self) {
            self.refusal.get_or_insert(error);
        }
        self
    }

    fn clear_colors(&mut self, color: Option<Color>) -> Result<()> {
        let mut colors = self.ops.colors;
        for (ops, format) in colors.iter_mut().zip(&self.kind.colors) {
            ops.clear = color.map(|color| color.checked(*format)).transpose()?;
        }
        self.ops.colors = colors;
        Ok(())
    }

    fn clear_one_color(&mut self, index: usize, color: Option<Color>) -> Result<()> {
        self.check_index(index)?;
        let clear = color.map(|color| color.checked(self.kind.colors[index])).transpose();
        clear.map(|clear| self.ops.colors[index].clear = clear)
    }

    fn clear_any_depth(&mut self, depth: Option<f32>) -> Result<()> {
        depth.map(check_depth).transpose()?;
        self.ops.depth.clear = depth.map(|depth| [depth.into(), 0.0, 0.0, 0.0]);
        Ok(())
    }

    fn scale(&mut self, [x, y]: [f64; 2]) -> Result<()> {
        let Some((_, scale)) = &mut self.resize else {
            bail!(Invalid, "it has no resize source to scale; set one first")
        };
        ensure!(
            [x, y].iter().all(|scale| scale.is_finite() && *scale > 0.0),
            Invalid,
            "it cannot scale by {} x {}; give positive, finite numbers",
            Number(x),
            Number(y)
        );
        *scale = [x, y];
        Ok(())
    }

    fn check_index(&self, index: usize) -> Result<()> {
        let count = self.kind.colors.len();
        ensure!(index < count, OutOfRange, "its target has colour buffers 0..{count}, not {index}");
        Ok(())
    }

    fn color_ops(&mut self, index: usize) -> Result<&mut Ops> {
        self.check_index(index).map_err(|error| self.blame(error))?;
        Ok(&mut self.ops.colors[index])
    }
}
