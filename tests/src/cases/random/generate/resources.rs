//! Random textures, and random targets that are valid.

use super::*;

const DEPTH_FORMATS: [Format; 2] = [Format::Depth32F, Format::DepthStencil];

impl Generator<'_> {
    pub(super) fn texture(&mut self) -> Shape {
        if self.focus == Focus::SharedSamples {
            let formats = [Format::Rgba8, Format::DepthStencil];
            return Shape::plain(formats[self.model.textures().count() % 2], self.size);
        }
        let explicit = self.caps.has(Capability::MultisampledTextures) && self.chance(20);
        let plain = Shape {
            samples: if explicit { 4 } else { 1 },
            ..Shape::plain(Format::Rgba8, self.size)
        };
        let kinds = match self.focus {
            Focus::DepthResolves => 0..4,
            Focus::Levels => 4..10,
            _ => 0..10,
        };
        match self.pick(kinds).unwrap_or(0) {
            0..3 => Shape { format: DEPTH_FORMATS[self.below(2) as usize], ..plain },
            _ if explicit => plain,
            3 => Shape { format: Format::R32F, ..plain },
            _ => {
                let mipmaps = self.often(Focus::Levels, 100, 60);
                let layers = 1 + u32::from(self.chance(35));
                let is_volume = layers > 1 && !mipmaps && self.chance(60);
                Shape { mipmaps, layers, is_volume, ..plain }
            }
        }
    }

    pub(super) fn target(&mut self, local: bool) -> Option<Action> {
        let mut spec = TargetSpec {
            makes: None,
            colors: Vec::new(),
            resolve: None,
            depth: None,
            depth_resolve: None,
            samples: if self.often(Focus::SharedSamples, 80, 50) { 4 } else { 1 },
            origin: self.pick([
                Origin::Top,
                Origin::Top,
                Origin::Top,
                Origin::Bottom,
                Origin::Native,
            ])?,
            layer: None,
            level: None,
            is_multiview: false,
            local,
        };
        let first = if self.chance(if local { 55 } else { 15 }) {
            let format = if self.chance(15) { Format::R32F } else { Format::Rgba8 };
            let mipmaps = format == Format::Rgba8 && self.often(Focus::Locals, 70, 30);
            *spec.makes.insert(Shape { mipmaps, ..Shape::plain(format, self.size) })
        } else {
            let has_color = self.often(Focus::SharedSamples, 60, 0);
            let place = self.place(|shape| !(has_color && shape.format.is_depth()))?;
            let shape = self.model.shape(place.texture);
            spec.level = Some(place.level.min(1)).filter(|_| shape.mipmaps && self.chance(60));
            spec.is_multiview = shape.layers > 1 && !shape.is_volume && self.chance(40);
            spec.layer = Some(place.layer).filter(|_| shape.layers > 1 && !spec.is_multiview);
            match shape.format.is_depth() {
                true => spec.depth = Some(DepthSpec::Supplied(place.texture)),
                false => spec.colors.push(place.texture),
            }
            shape
        };
        let (explicit, on_top) = (first.samples > 1, spec.level.unwrap_or(0) == 0);
        if explicit || first.format == Format::R32F {
            spec.samples = first.samples;
        }
        let sharing = match self.focus {
            _ if spec.is_multiview => 0,
            Focus::SharedSamples => 90,
            _ => 60,
        };
        let mut other = |percent, wanted: &dyn Fn(Shape) -> bool| {
            let place = self.place(|shape| shape.size == first.size && wanted(shape));
            place.map(|place| place.texture).filter(|_| self.chance(percent))
        };
        let alike = |shape: Shape| {
            (shape.format, shape.layers, shape.is_volume, shape.samples)
                == (Format::Rgba8, first.layers, first.is_volume, first.samples)
                && (on_top || shape.mipmaps)
        };
        if first.format == Format::Rgba8 && spec.makes.is_none() {
            let second = other(25, &alike).filter(|texture| *texture != spec.colors[0]);
            spec.colors.extend(second);
            spec.resolve =
                other(75, &|shape| explicit && shape.format == Format::Rgba8 && shape.samples == 1);
        }
        let shared = other(sharing, &|shape| {
            on_top && shape.format.is_depth() && shape.samples == first.samples
        });
        let depth_resolve = other(70, &|shape| explicit && shape.format == Format::R32F);
        let own = self.pick(DEPTH_FORMATS)?;
        spec.depth = spec.depth.or(match (shared, self.below(5)) {
            _ if first.format == Format::R32F => None,
            (Some(texture), _) => Some(DepthSpec::Supplied(texture)),
            (_, 0) if spec.makes.is_some() => Some(DepthSpec::Made(own)),
            (_, 0..3) => Some(DepthSpec::Internal(own)),
            _ => None,
        });
        let texture_format = match spec.depth {
            Some(DepthSpec::Supplied(texture)) => Some(self.model.shape(texture).format),
            Some(DepthSpec::Made(format)) => Some(format),
            _ => None,
        };
        spec.depth_resolve = depth_resolve.filter(|_| texture_format.is_some());
        let resolves_stencil =
            spec.samples > first.samples && texture_format.is_some_and(Format::has_stencil);
        let is_supported = !resolves_stencil || self.caps.has(Capability::StencilResolve);
        (is_supported && self.model.has_whole_samples(&spec)).then_some(Action::Target(spec))
    }
}
