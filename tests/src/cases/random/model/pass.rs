//! One render pass on the CPU.

use super::*;

/// One plane of one attachment, while a pass draws.
struct Open {
    place: Place,
    /// Behind hidden samples.
    texture: Option<Place>,
    resolve: Option<Place>,
    kind: Kind,
    clear: Option<[f32; 4]>,
    store: bool,
    plane: Plane,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Color,
    Depth,
    Stencil,
}

impl Model {
    pub(super) fn pass(&mut self, pass: &Pass) -> Done {
        let target = self.targets[&pass.target].clone();
        if !self.fits(&target) {
            return Err(ErrorKind::Size);
        }
        let mut views =
            Vec::from_iter(target.views().into_iter().map(|view| (self.opens(&view, pass), view)));
        let sampled: Vec<_> = pass.fills.iter().flat_map(|fill| self.bound(fill.style)).collect();
        let is_sampled = |open: &Open| {
            [Some(open.place), open.resolve].iter().flatten().any(|place| sampled.contains(place))
        };
        // Depth that is only tested may be sampled, but not what it is resolved into as colour.
        let writes_depth = pass.fills.iter().any(|fill| matches!(fill.style, Style::Nearer(_)));
        let is_written = |open: &&Open| match open.kind {
            Kind::Color => true,
            Kind::Depth => writes_depth || open.texture.is_none() && open.resolve.is_some(),
            Kind::Stencil => false,
        };
        if views.iter().flat_map(|(opens, _)| opens).filter(is_written).any(is_sampled) {
            return Err(ErrorKind::Feedback);
        }
        sampled.iter().try_for_each(|place| self.read(*place).map(drop))?;
        for (opens, view) in &mut views {
            for open in opens {
                open.plane = self.load(view, open)?;
                let is_cleared = open.clear.is_some() || !open.plane.is_held();
                if open.kind == Kind::Depth && is_cleared && is_sampled(open) {
                    return Err(ErrorKind::Feedback);
                }
            }
        }
        for fill in &pass.fills {
            let passed = views.iter_mut().map(|(opens, view)| self.fill(view, opens, fill));
            let answer = passed.fold(false, |any, passed| any | passed);
            self.answers.extend(fill.is_queried.then_some(answer));
        }
        let uses_stencil = pass
            .fills
            .iter()
            .any(|fill| matches!(fill.style, Style::WriteStencil(_) | Style::WhereStencil(_)));
        for (opens, view) in views {
            let mut resolves_later = false;
            for mut open in opens {
                // A pass leaves the depth texture that it samples alone, unless it changes stencil.
                if open.texture.is_some_and(|texture| sampled.contains(&texture))
                    && open.kind != Kind::Color
                {
                    let is_changed =
                        open.kind == Kind::Stencil && (open.clear.is_some() || uses_stencil);
                    resolves_later |= open.resolve.take().is_some() && is_changed;
                }
                self.close(&view, pass, open);
            }
            if resolves_later {
                self.resolve(&view, Aspects::DEPTH)?;
            }
        }
        Ok(())
    }

    fn opens(&self, target: &Target, pass: &Pass) -> Vec<Open> {
        let mut opens = Vec::new();
        for (color, ops) in target.colors.iter().zip(&pass.colors) {
            opens.push(self.open(target, *color, Kind::Color, ops, Ink::floats));
        }
        if let Some(depth) = target.depth {
            opens.push(self.open(target, depth, Kind::Depth, &pass.depth, |depth| [depth; 4]));
            if self.shape(depth.drawn()).format.has_stencil() {
                let ops = Ops { resolve: pass.depth.resolve, ..pass.stencil };
                opens.push(self.open(target, depth, Kind::Stencil, &ops, |n| [n.into(); 4]));
            }
        }
        opens
    }

    fn open<T: Copy>(
        &self,
        target: &Target,
        attached: Attached,
        kind: Kind,
        ops: &Ops<T>,
        channels: fn(T) -> [f32; 4],
    ) -> Open {
        let place = |image| self.place(target, image);
        let texture = attached.buffer.filter(|_| attached.hidden.is_some()).map(place);
        let explicit = attached.resolve.filter(|_| kind != Kind::Stencil).map(place);
        let resolve = explicit.or(texture.filter(|_| target.auto_resolve)).filter(|_| ops.resolve);
        let store = ops.store.unwrap_or(match kind {
            Kind::Color => resolve.is_none(),
            Kind::Depth => attached.buffer.is_some() && (texture.is_none() || resolve.is_none()),
            Kind::Stencil => false,
        });
        let (place, clear) = (place(attached.drawn()), ops.clear.map(channels));
        Open { place, texture, resolve, kind, clear, store, plane: Plane::default() }
    }

    fn bound(&self, style: Style) -> Vec<Place> {
        let Style::Sample { from, binds_all_levels, .. } = style else { return Vec::new() };
        let shape = self.shape(from.texture);
        let levels = (0..shape.levels()).filter(|level| binds_all_levels || *level == from.level);
        levels
            .flat_map(|level| (0..shape.layers).map(move |layer| Place { level, layer, ..from }))
            .collect()
    }

    /// It stays `Unwritten` if there was nothing to load.
    fn load(&self, target: &Target, open: &Open) -> Done<Plane> {
        let (size, stencil) = (self.size(target), open.kind == Kind::Stencil);
        if let Some(value) = open.clear {
            return Ok(Plane { life: Life::Stored, ..Plane::filled(size, value) });
        }
        let stale = open.texture.is_some_and(|texture| self.is_older(open.place, texture, stencil));
        // Stencil that a pass discarded is gone, as it is without samples.
        let texture = open.texture.filter(|_| stale || !stencil);
        let sources = [Some(open.place).filter(|_| !stale), texture].into_iter().flatten();
        match sources.map(|place| self.plane(place, stencil)).find(Plane::is_held) {
            Some(held) if held.drawn.is_some_and(|rows| rows != target.rows) => {
                Err(ErrorKind::RowOrder)
            }
            Some(held) => Ok(held),
            None => Ok(Plane::filled(size, [f32::from(open.kind == Kind::Depth); 4])),
        }
    }

    /// Whether any sample passed.
    fn fill(&self, target: &Target, opens: &mut [Open], fill: &Fill) -> bool {
        let ([width, height], mut passed) = (self.size(target), false);
        let [mut color, mut depth, mut stencil] = [None, None, None];
        for open in opens.iter_mut().rev() {
            *match open.kind {
                Kind::Color => &mut color,
                Kind::Depth => &mut depth,
                Kind::Stencil => &mut stencil,
            } = Some(&mut open.plane);
        }
        let source = match fill.style {
            Style::Sample { from, .. } => Some((from, self.held_or_zero(from))),
            _ => None,
        };
        if let (Some(color), Some((_, source))) = (&mut color, &source) {
            color.roundings = color.roundings.max(source.roundings + 1);
        }
        if let (Some(stencil), Style::WriteStencil(_) | Style::WhereStencil(_)) =
            (&mut stencil, fill.style)
        {
            stencil.life = Life::Stored;
        }
        for (x, y) in pixels_of(fill.rect) {
            let row = if target.rows == RowOrder::TopFirst { y } else { height - 1 - y };
            let is_cut = fill.ends_halfway && x + 1 == fill.rect.x as u32 + fill.rect.width;
            let at = (row * width + x) as usize;
            let value = source.as_ref().map_or(fill.color.floats(), |(from, plane)| {
                let [across, down] = self.size_at(*from);
                let texel = plane.pixels[(row % down * across + x % across) as usize][0];
                let has_four = self.shape(from.texture).format == Format::Rgba8;
                if has_four { texel } else { [texel[0], 0.0, 0.0, 1.0] }
            });
            for half in 0..if is_cut { 1 } else { 2 } {
                let set =
                    |plane: &mut Plane, value| Rc::make_mut(&mut plane.pixels)[at][half] = value;
                match (fill.style, &mut depth, &mut stencil) {
                    (Style::Nearer(z), Some(depth), _) if z >= depth.pixels[at][half][0] => {
                        continue;
                    }
                    (Style::Nearer(z), Some(depth), _) => set(depth, [z; 4]),
                    (Style::WriteStencil(n), _, Some(stencil)) => set(stencil, [n.into(); 4]),
                    (Style::WhereStencil(n), _, Some(stencil))
                        if stencil.pixels[at][half][0] != f32::from(n) =>
                    {
                        continue;
                    }
                    _ => {}
                }
                color.iter_mut().for_each(|color| set(color, value));
                passed = true;
            }
        }
        passed
    }

    fn close(&mut self, target: &Target, pass: &Pass, open: Open) {
        let Open { place, resolve, kind, store, plane, .. } = open;
        let stencil = kind == Kind::Stencil;
        // Stencil that nothing has touched has no row order for a later target to conflict with.
        let untouched = stencil && plane.life == Life::Unwritten;
        let life = |stored| match (untouched, stored) {
            (true, _) => Life::Unwritten,
            (_, true) => Life::Stored,
            (_, false) => Life::UntilTheFrameEnds,
        };
        let plane = Plane { life: life(store), drawn: Some(target.rows), ..plane };
        if let Some(resolve) = resolve {
            let resolved = plane.resolved((kind != Kind::Color).then_some(target.mode));
            // Stencil lasts as long with samples as without.
            self.write(resolve, stencil, Plane { life: life(store || !stencil), ..resolved });
        }
        self.write(place, stencil, plane);
        if kind == Kind::Color && pass.mipmaps && target.spec.level.is_none() {
            self.build_mipmaps(resolve.unwrap_or(place));
        }
    }
}
