//! From options to a target: every check, then the images that it makes.

use super::{Attached, Purpose, RenderTargetId, TargetInner};
use crate::device::State;
use crate::resource::{Backed, NewTexture, Signature, UNTITLED, check_size, supported_samples};
use crate::{RenderTarget, RenderTargetBuilder, Texture};
use arrayvec::ArrayVec;
use smol_str::{SmolStr, format_smolstr};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use upright_core::plan::Role;
use upright_core::{
    Capability, Caps, ColorSpace, Format, ImageDesc, MAX_COLOR_BUFFERS, Orientation, Result,
    TextureKind, bail, ensure,
};

/// What the options come to.
pub(super) struct Settled {
    size: [u32; 2],
    pub kind: Signature,
    /// Whether the textures themselves are multisampled.
    explicit: bool,
}

impl RenderTargetBuilder<'_> {
    pub(crate) fn build_in(&self, state: &mut State, purpose: Purpose) -> Result<RenderTarget> {
        let mut textures = self.supplied();
        let name = self.name.as_ref().or_else(|| textures.find_map(Texture::given_name));
        let built =
            self.settle(state).and_then(|settled| self.assemble(state, &settled, name, purpose));
        built.map_err(|error| error.within("target", name.unwrap_or(&UNTITLED)))
    }

    fn color_textures(&self) -> impl Iterator<Item = &Texture> {
        self.colors.iter().flatten().copied()
    }

    fn drawn(&self) -> impl Iterator<Item = &Texture> {
        self.color_textures().chain(self.depth_buffer)
    }

    fn supplied(&self) -> impl Iterator<Item = &Texture> {
        self.drawn().chain(self.resolves.iter().flatten().copied()).chain(self.depth_resolve)
    }

    pub(super) fn settle(&self, state: &State) -> Result<Settled> {
        let caps = &*state.caps;
        let most = (caps.limits.color_buffers as usize).min(MAX_COLOR_BUFFERS);
        ensure!(
            self.color_count <= most,
            Limit,
            "{} colour buffers are more than this device's {most}",
            self.color_count
        );
        for (index, texture) in self.supplied().enumerate() {
            texture.image(state)?;
            let repeated = self.supplied().take(index).any(|earlier| earlier == texture);
            ensure!(
                !repeated,
                Invalid,
                "texture \"{}\" is attached twice; attach it once",
                texture.name()
            );
        }
        let size = self.settle_size(caps)?;
        let (colors, depth) = (self.settle_colors(caps)?, self.settle_depth(caps)?);
        let formats: ArrayVec<Format, { MAX_COLOR_BUFFERS + 1 }> =
            colors.iter().copied().chain(depth).collect();
        ensure!(!formats.is_empty(), Invalid, "it has no attachment; leave its depth on");
        let own = self.drawn().next().filter(|_| !self.makes_color).map_or(1, Texture::samples);
        if let Some(other) = self.drawn().find(|texture| texture.samples() != own) {
            bail!(
                Samples,
                "texture \"{}\" has {} samples and another attachment {own}; make them equal",
                other.name(),
                other.samples()
            );
        }
        let asked = self.samples.unwrap_or(own);
        let samples = supported_samples(caps, asked, &formats)?;
        let explicit = own > 1;
        ensure!(
            !explicit || samples == own,
            Samples,
            "{asked} samples conflict with its textures' {own}; leave samples(..) out"
        );
        let orientation = Orientation::new(self.origin, caps.native_row_order());
        let settled =
            Settled { size, kind: Signature { colors, depth, samples, orientation }, explicit };
        self.check_resolves(caps, &settled)?;
        Ok(settled)
    }

    fn settle_size(&self, caps: &Caps) -> Result<[u32; 2]> {
        let level = self.mip_level.unwrap_or(0);
        if let Some(size) = self.size {
            check_size(caps, TextureKind::D2, size)?;
            ensure!(
                level == 0,
                OutOfRange,
                "a sized target cannot draw into level {level}; give a texture to color_buffer"
            );
            ensure!(
                self.color_count == 0,
                Invalid,
                "a sized target makes its own colour; start from RenderTarget::builder()"
            );
        }
        ensure!(
            self.size.is_some() || self.drawn().next().is_some(),
            Invalid,
            "it has no attachment; give it a color_buffer or depth_buffer, or use \
             RenderTarget::sized"
        );
        self.check_choice(self.face.is_some(), TextureKind::Cube, "a face")?;
        self.check_choice(self.layer.is_some(), TextureKind::Array, "a layer")?;
        let mut size = self.size;
        for texture in self.supplied() {
            let (desc, name, layer) = (texture.desc(), texture.name(), self.layer.unwrap_or(0));
            ensure!(
                desc.kind != TextureKind::D3,
                Invalid,
                "texture \"{name}\" is 3D and cannot be drawn into; use an array"
            );
            ensure!(
                level < desc.levels,
                OutOfRange,
                "texture \"{name}\" has levels 0..{}, not {level}",
                desc.levels
            );
            ensure!(
                desc.kind != TextureKind::Array || layer < desc.depth,
                OutOfRange,
                "texture \"{name}\" has layers 0..{}, not {layer}",
                desc.depth
            );
            let [width, height] = desc.level_size(level);
            let [first_width, first_height] = *size.get_or_insert([width, height]);
            ensure!(
                [width, height] == [first_width, first_height],
                Size,
                "texture \"{name}\" is {width}x{height} and another attachment \
                 {first_width}x{first_height}; make them equal"
            );
        }
        Ok(size.unwrap_or_default())
    }

    /// A face or layer needs colour of that kind. Depth may be plain, to serve each in turn.
    fn check_choice(&self, chosen: bool, kind: TextureKind, what: &str) -> Result<()> {
        let fits = !self.makes_color
            && self.supplied().any(|texture| texture.kind() == kind)
            && self.color_textures().all(|texture| texture.kind() == kind || texture.samples() > 1);
        ensure!(
            !chosen || fits,
            Invalid,
            "{what} was chosen, so its textures must be of the kind {kind:?}"
        );
        Ok(())
    }

    fn settle_colors(&self, caps: &Caps) -> Result<ArrayVec<Format, MAX_COLOR_BUFFERS>> {
        let srgb = self.color_space == ColorSpace::Srgb;
        let mut formats: ArrayVec<_, MAX_COLOR_BUFFERS> =
            self.color_textures().map(Texture::format).collect();
        match self.format.unwrap_or(Format::Rgba8) {
            _ if !self.makes_color => ensure_no_color_options(self)?,
            Format::Rgba8 if srgb => formats.push(Format::Rgba8Srgb),
            format => formats.push(format),
        }
        for &format in &formats {
            ensure!(
                !format.is_depth(),
                Format,
                "{format:?} is no colour format; use depth_buffer or depth_format"
            );
            ensure!(
                caps.format(format).renderable,
                Format,
                "this device cannot draw into {format:?}; ask caps().format(..) first"
            );
            ensure!(
                !srgb || format.color_space() == ColorSpace::Srgb,
                Format,
                "{format:?} cannot be sRGB; use Rgba8Srgb, or leave color_space out"
            );
        }
        Ok(formats)
    }

    fn settle_depth(&self, caps: &Caps) -> Result<Option<Format>> {
        let default = if self.stencil { Format::DepthStencil } else { Format::Depth32F };
        let format = match self.depth_buffer {
            Some(texture) => texture.format(),
            None if self.depth => self.depth_format.unwrap_or(default),
            None => {
                ensure!(!self.depth_texture, Invalid, "depth_texture needs depth, which is off");
                return Ok(None);
            }
        };
        ensure!(
            format.is_depth(),
            Format,
            "{format:?} is no depth format; use Depth16, Depth32F or DepthStencil"
        );
        ensure!(
            caps.format(format).renderable,
            Format,
            "this device cannot draw into {format:?}; ask caps().format(..) first"
        );
        Ok(Some(format))
    }

    fn check_resolves(&self, caps: &Caps, Settled { kind, explicit, .. }: &Settled) -> Result<()> {
        let implicit = kind.samples > 1 && !explicit;
        ensure!(
            self.resolve_end <= kind.colors.len(),
            OutOfRange,
            "resolve buffer {} has no colour buffer",
            self.resolve_end - 1
        );
        for (&format, resolve) in kind.colors.iter().zip(self.resolves) {
            if let Some(resolve) = resolve {
                check_resolve_buffer(resolve, *explicit, format)?;
            }
            ensure!(
                format.is_resolvable() || !(implicit || resolve.is_some()),
                Format,
                "samples of {format:?} cannot be averaged; draw into a multisampled texture and \
                 load its samples in a later pass (a custom resolve)"
            );
        }
        if let Some(resolve) = self.depth_resolve {
            check_resolve_buffer(resolve, *explicit && self.depth_buffer.is_some(), Format::R32F)?;
            ensure!(
                caps.format(Format::R32F).renderable,
                Format,
                "this device cannot draw into R32F"
            );
        }
        if implicit
            && kind.depth.is_some_and(Format::has_stencil)
            && (self.depth_buffer.is_some() || self.depth_texture)
        {
            caps.require(Capability::StencilResolve, "multisampling over a DepthStencil texture")?;
        }
        Ok(())
    }

    fn assemble(
        &self,
        state: &mut State,
        settled: &Settled,
        name: Option<&SmolStr>,
        purpose: Purpose,
    ) -> Result<RenderTarget> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let id = RenderTargetId(NEXT_ID.fetch_add(1, Relaxed));
        let Settled { size, ref kind, explicit } = *settled;
        let label = name.cloned().unwrap_or_else(|| format_smolstr!("{id}"));
        let backed = match purpose {
            Purpose::Ordinary => Backed::Counted,
            Purpose::BackBuffer => Backed::Uncounted,
            Purpose::Local => Backed::Local,
        };
        let make = |state: &mut State, format, samples, role, full_chain| {
            let mut desc = ImageDesc { samples, ..ImageDesc::plain(format, size) };
            desc.levels = if full_chain { desc.full_chain() } else { 1 };
            let at_once = role == Role::Texture && purpose == Purpose::Ordinary;
            let memory = at_once.then(|| state.allocate(desc, &label)).transpose()?;
            let (name, label) = (self.name.clone(), label.clone());
            Ok(Texture::register(
                state,
                NewTexture { desc, full_chain, name, label, role, backed, memory },
            ))
        };
        let attach = |state: &mut State,
                      format: Format,
                      supplied: Option<&Texture>,
                      made: bool,
                      transient,
                      resolve: Option<&Texture>| {
            let own_samples = if explicit { kind.samples } else { 1 };
            let full_chain = self.full_chain && !format.is_depth();
            let buffer = if made {
                Some(make(state, format, own_samples, Role::Texture, full_chain)?)
            } else {
                supplied.cloned()
            };
            let role = if transient { Role::Transient } else { Role::Hidden };
            let is_hidden = buffer.is_none() || own_samples != kind.samples;
            let hidden =
                is_hidden.then(|| make(state, format, kind.samples, role, false)).transpose()?;
            Result::<_>::Ok(Attached { buffer, made, hidden, resolve: resolve.cloned() })
        };
        let mut colors = ArrayVec::new();
        for (index, format) in kind.colors.iter().enumerate() {
            colors.push(attach(
                state,
                *format,
                self.colors[index],
                self.makes_color,
                self.transient_color,
                self.resolves[index],
            )?);
        }
        let makes_depth = self.depth_texture && self.depth_buffer.is_none();
        let depth = kind.depth.map(|format| {
            attach(
                state,
                format,
                self.depth_buffer,
                makes_depth,
                self.transient_depth,
                self.depth_resolve,
            )
        });
        let inner = TargetInner {
            depth: depth.transpose()?,
            id,
            shared: state.shared.clone(),
            purpose,
            name: self.name.clone().into(),
            colors,
            kind: kind.clone(),
            signature: state.pipelines.intern(kind),
            origin: self.origin,
            face: self.face.unwrap_or_default(),
            layer: self.layer.unwrap_or(0) as u16,
            mip_level: self.mip_level,
            auto_resolve: self.auto_resolve.into(),
            depth_mode: (self.depth_mode as u8).into(),
            obeys_depth_mode: state.caps.has(Capability::DepthResolveModes),
            visible: true.into(),
            destroyed: false.into(),
        };
        let target = if purpose == Purpose::Local {
            state.locals.target(inner)
        } else {
            RenderTarget(Arc::new(inner))
        };
        if purpose == Purpose::Ordinary {
            state.shared.account(|totals| _ = totals.targets.fetch_add(1, Relaxed));
        }
        target.textures().for_each(|texture| texture.track(state));
        Ok(target)
    }
}

fn ensure_no_color_options(builder: &RenderTargetBuilder<'_>) -> Result<()> {
    ensure!(
        builder.format.is_none() && !builder.full_chain,
        Invalid,
        "format and mipmaps are for the colour texture of RenderTarget::sized; set them on your \
         own texture"
    );
    Ok(())
}

fn check_resolve_buffer(
    resolve: &Texture,
    source_is_multisampled: bool,
    format: Format,
) -> Result<()> {
    let name = resolve.name();
    ensure!(
        source_is_multisampled && resolve.samples() == 1,
        Samples,
        "resolve buffer \"{name}\" must have one sample, and a multisampled texture to resolve"
    );
    ensure!(
        resolve.format() == format,
        Format,
        "resolve buffer \"{name}\" is {:?} and must be {format:?}",
        resolve.format()
    );
    Ok(())
}
