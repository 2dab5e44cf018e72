//! Copies and resolves on demand, on the CPU.

use super::*;

impl Model {
    /// A copy's or resolve's result, with the mipmaps that follow from it.
    fn receive(&mut self, target: &Target, texture: usize, plane: Plane) {
        let place = self.place(target, texture);
        self.write(place, false, Plane { life: Life::Stored, drawn: Some(target.rows), ..plane });
        if target.spec.level.is_none() {
            self.build_mipmaps(place);
        }
    }

    pub(super) fn is_older(&self, samples: Place, texture: Place, stencil: bool) -> bool {
        self.plane(samples, stencil).written_at < self.plane(texture, stencil).written_at
    }

    pub(super) fn copy_region(
        &mut self,
        from: Place,
        rect: Rect,
        to: Place,
        [x, y]: [i32; 2],
    ) -> Done {
        let into = Rect { x, y, ..rect };
        if from == to && pixels_of(rect).any(|pixel| pixels_of(into).any(|other| other == pixel)) {
            return Err(ErrorKind::Feedback);
        }
        let (source, width) = (self.read(from)?, self.size_at(from)[0]);
        let pixels = pixels_of(rect).map(|(x, y)| source.pixels[(y * width + x) as usize]);
        self.write_region(to, into, pixels, source.roundings);
        Ok(())
    }

    pub(super) fn copy(&mut self, from: &Target, to: &Target, aspects: Aspects) -> Done {
        if self.size(from) != self.size(to) {
            return Err(ErrorKind::Size);
        }
        let given = |(a, b): (&Attached, &Attached)| (a.given(), b.given());
        let colors =
            from.colors.iter().zip(&to.colors).filter(|_| aspects.contains(Aspects::COLOR));
        let mut pairs: Vec<_> = colors.map(given).collect();
        if let Some(depth) = from.depth.filter(|_| aspects.contains(Aspects::DEPTH)) {
            let stale = |texture| {
                self.is_older(self.place(from, depth.drawn()), self.place(from, texture), false)
            };
            pairs.push(match to.depth {
                Some(into) => (depth.given(), into.given()),
                None => (
                    depth.buffer.filter(|t| stale(*t)).unwrap_or(depth.drawn()),
                    to.colors[0].given(),
                ),
            });
        }
        let is_source = |place| pairs.iter().any(|(source, _)| self.place(from, *source) == place);
        if pairs.iter().any(|(_, destination)| is_source(self.place(to, *destination))) {
            return Err(ErrorKind::Feedback);
        }
        for (source, destination) in pairs {
            let mut plane = self.read(self.place(from, source))?;
            if self.shape(destination).samples == 1 {
                plane = plane.resolved(Some(from.mode));
            }
            if from.rows != to.rows {
                let rows = plane.pixels.chunks(self.size(to)[0] as usize);
                plane.pixels = Rc::new(rows.rev().flatten().copied().collect());
            }
            self.receive(to, destination, plane);
        }
        Ok(())
    }

    pub(super) fn resolve(&mut self, target: &Target, aspects: Aspects) -> Done {
        let colors = target.colors.iter().map(|color| (Aspects::COLOR, *color, None));
        let depth = target.depth.map(|depth| (Aspects::DEPTH, depth, Some(target.mode)));
        for (_, attached, mode) in
            colors.chain(depth).filter(|(aspect, ..)| aspects.contains(*aspect))
        {
            let into = attached.resolve.or(attached.buffer.filter(|_| attached.hidden.is_some()));
            let Some(into) = into else { continue };
            let (samples, texture) =
                (self.place(target, attached.drawn()), self.place(target, into));
            let planes = if attached.hidden.is_some() { 2 } else { 0 };
            let unwritten = self.plane(samples, false).life == Life::Unwritten;
            if planes > 0 && (unwritten || self.is_older(samples, texture, false)) {
                continue;
            }
            self.receive(target, into, self.read(samples)?.resolved(mode));
            if planes > 0 && self.shape(into).format.has_stencil() {
                let stencil = Some(self.plane(samples, true)).filter(Plane::is_held);
                self.write(
                    texture,
                    true,
                    stencil
                        .map(|held| Plane { life: held.life, ..held.resolved(mode) })
                        .unwrap_or_default(),
                );
            }
            for stencil in [false, true].into_iter().take(planes) {
                self.write(samples, stencil, self.plane(samples, stencil));
            }
        }
        Ok(())
    }
}
