//! From options that have been checked to a target: the textures and hidden samples that it needs.
//!
//! Hidden samples belong to their texture. A target looks for those of another before it makes its
//! own, so that a depth prepass and a main pass agree on every sample.

use super::target_builder::RenderTargetBuilder;
use super::target_checks::{Checked, check};
use crate::command::Recorder;
use crate::handle::target::{
    Attached, Purpose, RenderTarget, RenderTargetId, TargetInner, first_layer,
};
use crate::handle::texture::{Backing, NewTexture, Texture};
use crate::name::UNTITLED;
use crate::resource::images::Memory;
use crate::resource::textures::SamplesKey;
use arrayvec::ArrayVec;
use smol_str::{SmolStr, format_smolstr};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use upright_core::plan::Role;
use upright_core::{Format, ImageDesc, MAX_COLOR_BUFFERS, Result, TextureKind, ensure};

pub(crate) fn assemble(
    options: &RenderTargetBuilder<'_>,
    recorder: &mut Recorder,
    purpose: Purpose,
) -> Result<RenderTarget> {
    static NEXT_ID: AtomicU64 = AtomicU64::new(1);
    let name = options.name.as_ref().or_else(|| options.supplied().find_map(Texture::given_name));
    let built = check(options, recorder).and_then(|checked| {
        let id = RenderTargetId(NEXT_ID.fetch_add(1, Relaxed));
        let label = name.cloned().unwrap_or_else(|| format_smolstr!("{id}"));
        Assembly { options, recorder, purpose, checked, label }.target(id)
    });
    built.map_err(|error| error.within("target", name.unwrap_or(&UNTITLED)))
}

struct Assembly<'a> {
    options: &'a RenderTargetBuilder<'a>,
    recorder: &'a mut Recorder,
    purpose: Purpose,
    checked: Checked,
    label: SmolStr,
}

impl Assembly<'_> {
    /// Leaves in `colors` those that it has attached, also when it fails, and returns the depth.
    fn attach(
        &mut self,
        colors: &mut ArrayVec<Attached, MAX_COLOR_BUFFERS>,
    ) -> Result<Option<Attached>> {
        let (options, kind) = (self.options, self.checked.kind.clone());
        for (index, format) in kind.colors.iter().enumerate() {
            let mut color = self.attached(
                *format,
                options.colors[index],
                options.makes_color,
                options.transient_color,
            )?;
            color.resolve = options.resolves[index].cloned();

            colors.push(color);
        }
        let makes_depth = options.depth_texture && options.depth_buffer.is_none();
        let depth = kind.depth.map(|format| {
            self.attached(format, options.depth_buffer, makes_depth, options.transient_depth)
        });
        Ok(depth
            .transpose()?
            .map(|depth| Attached { resolve: options.depth_resolve.cloned(), ..depth }))
    }

    fn target(mut self, id: RenderTargetId) -> Result<RenderTarget> {
        let mut colors = ArrayVec::new();
        let depth = self.attach(&mut colors).inspect_err(|_| {
            colors.iter().flat_map(|color| &color.hidden).for_each(Texture::remove_sharer);
        })?;
        let reinterpreted =
            colors.iter().rfold(0, |bits, color| bits << 1 | u8::from(color.drawn().reinterpreted));
        let (options, kind) = (self.options, self.checked.kind);
        let Recorder { gpu, resources, .. } = self.recorder;
        let inner = TargetInner {
            id,
            shared: gpu.shared.clone(),
            purpose: self.purpose,
            name: options.name.clone().into(),
            colors,
            depth,
            signature: resources.pipelines.intern(&kind),
            kind,
            reinterpreted,
            origin: options.origin,
            face: options.face.unwrap_or_default(),
            layer: options.first_layer(),
            is_multiview: options.views.is_some(),
            mip_level: options.mip_level,
            auto_resolve: options.auto_resolve.into(),
            depth_mode: (options.depth_mode as u8).into(),
            visible: true.into(),
            destroyed: false.into(),
        };
        let target = match self.purpose {
            Purpose::Local => resources.locals.target(inner),
            _ => RenderTarget(Arc::new(inner)),
        };
        if self.purpose == Purpose::Ordinary {
            gpu.shared.account(|totals| _ = totals.targets.fetch_add(1, Relaxed));
        }
        target.textures().for_each(|texture| resources.track(gpu, texture.id()));
        Ok(target)
    }

    fn attached(
        &mut self,
        format: Format,
        supplied: Option<&Texture>,
        made: bool,
        transient: bool,
    ) -> Result<Attached> {
        let samples = self.checked.kind.samples;
        let own_samples = if self.checked.explicit { samples } else { 1 };
        let buffer = match made {
            true => Some(self.texture(
                format,
                own_samples,
                Role::Texture,
                self.options.full_chain && !format.is_depth(),
            )?),
            false => supplied.cloned(),
        };
        let role = if transient { Role::Transient } else { Role::Hidden };
        let (hidden, hidden_layer) = match &buffer {
            Some(_) if own_samples == samples => (None, 0),
            // Transient samples never outlast a pass, so they have nothing to share.
            Some(texture) if !transient => {
                let (samples, layer) = self.samples_of(texture, made)?;
                (Some(samples), layer)
            }
            _ => (Some(self.texture(format, samples, role, false)?), 0),
        };
        Ok(Attached { buffer, made, hidden, hidden_layer, resolve: None })
    }

    /// The hidden samples of a texture, and the first of their layers that this target draws into.
    fn samples_of(&mut self, texture: &Texture, made: bool) -> Result<(Texture, u16)> {
        let (options, kind) = (self.options, &self.checked.kind);
        let layer = first_layer(
            texture.kind(),
            options.face.unwrap_or_default(),
            options.first_layer(),
            options.views.is_some(),
        );
        let layer = if made { 0 } else { layer };
        let key = SamplesKey {
            texture: texture.id(),
            reinterpreted: texture.reinterpreted,
            level: options.mip_level.filter(|_| !made).unwrap_or(0),
            layer,
            samples: kind.samples,
            row_order: kind.orientation.row_order,
        };
        let find = |view| {
            self.recorder
                .resources
                .textures
                .find_samples(&SamplesKey { layer: layer + view, ..key })
        };
        let found = find(0);
        let follows =
            |view| find(view) == found.clone().map(|(samples, first)| (samples, first + view));
        ensure!(
            (1..kind.views).all(follows),
            Invalid,
            "other targets have samples for some of these layers of texture \"{}\", which a \
             multiview target cannot share; build the one with the most views first",
            texture.name()
        );
        let is_local = |samples: &Texture| samples.inner.backing == Backing::Local;
        let local = match found {
            Some(found) if self.purpose == Purpose::Local || !is_local(&found.0) => {
                if found.0.size() == self.checked.size && found.0.add_sharer() {
                    return Ok(found);
                }
                None
            }
            found => found.filter(|(samples, first)| {
                (samples.size(), samples.depth(), *first)
                    == (self.checked.size, kind.views.into(), 0)
            }),
        };
        let samples = self.texture(texture.format(), key.samples, Role::Hidden, false)?;
        let Recorder { resources, .. } = self.recorder;
        if let Some((local, _)) = local {
            resources.take_over_image(&local, &samples);
        }
        resources.textures.share_samples(key, &samples);
        Ok((samples, 0))
    }

    fn texture(
        &mut self,
        format: Format,
        samples: u32,
        role: Role,
        full_chain: bool,
    ) -> Result<Texture> {
        let mut desc = ImageDesc { samples, ..ImageDesc::plain(format, self.checked.size) };
        desc.levels = if full_chain { desc.full_chain() } else { 1 };
        if self.checked.kind.views > 1 {
            (desc.kind, desc.depth) = (TextureKind::Array, self.checked.kind.views.into());
        }
        let backing = match self.purpose {
            Purpose::Ordinary => Backing::Counted,
            Purpose::BackBuffer => Backing::Uncounted,
            Purpose::Local => Backing::Local,
        };
        let Recorder { gpu, resources, .. } = self.recorder;
        let at_once = role == Role::Texture && self.purpose == Purpose::Ordinary;
        let memory = at_once.then(|| Memory::allocate(gpu, desc, &self.label)).transpose()?;
        let new = NewTexture { desc, full_chain, name: self.options.name.clone(), role, backing };
        Ok(resources.new_texture(gpu, new, self.label.clone(), memory))
    }
}
