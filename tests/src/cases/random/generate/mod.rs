//! Random scripts. The model vets each action, so that most frames are valid.

mod resources;

use super::model::{Attached, Model, Target};
use super::script::*;
use crate::kit::*;
use std::rc::Rc;

const SIZES: [[u32; 2]; 3] = [[4, 4], [6, 4], [5, 3]];
const MOST_TARGETS: usize = 6;
const FOCUSES: [Focus; 6] = [
    Focus::Everything,
    Focus::Levels,
    Focus::DepthResolves,
    Focus::Locals,
    Focus::SharedSamples,
    Focus::Chains,
];

/// What a seed has much of. Evenly mixed actions seldom meet in the ways that go wrong.
#[derive(Clone, Copy, PartialEq)]
enum Focus {
    Everything,
    Levels,
    DepthResolves,
    Locals,
    SharedSamples,
    Chains,
}

pub struct Generator<'a> {
    caps: &'a Caps,
    state: u64,
    focus: Focus,
    model: Model,
    size: [u32; 2],
    depths_drawn: u32,
    last_target: Option<usize>,
}

impl<'a> Generator<'a> {
    /// A set-up, so many frames, and a read of everything that is left.
    pub fn scripts(caps: &'a Caps, seed: u64, frames: u32) -> Vec<Script> {
        let model = Model::new(caps.native_row_order());
        let (size, focus) = (SIZES[(seed / 6 % 3) as usize], FOCUSES[(seed % 6) as usize]);
        let mut this =
            Self { caps, state: seed, focus, model, size, depths_drawn: 0, last_target: None };
        let textures = if matches!(focus, Focus::Everything | Focus::Chains) { 7 } else { 2 };
        let mut scripts = vec![
            this.script(Manner::Outside, textures, |this| {
                Some(vec![Action::Texture(this.texture())])
            }),
            this.script(Manner::Outside, 4, |this| Some(vec![this.target(false)?])),
        ];
        scripts.extend((0..frames).map(|_| this.frame()));
        let colors = this.model.textures().filter(|(_, shape)| !shape.format.is_depth());
        let mut reads: Vec<_> = colors.flat_map(places).map(Action::Read).collect();
        let with_depth = this.model.targets.iter().filter(|(_, target)| target.depth.is_some());
        reads.extend(with_depth.map(|(index, _)| Action::ReadDepth(*index)));
        reads.retain(|read| this.model.clone().apply(read).is_ok());
        scripts.push(this.script(Manner::Submitted, 1, |_| Some(reads.clone())));
        scripts
    }

    fn frame(&mut self) -> Script {
        let count = 2 + self.below(14);
        match self.below(16) {
            0 => self.script(Manner::Dropped, count, |this| this.actions(true)),
            1 => self.script(Manner::Outside, 3, |this| {
                this.actions(false).filter(|actions| actions.iter().all(Action::lasts))
            }),
            2 => self.script(Manner::Standalone, 1, |this| {
                Some(vec![Action::Pass(Pass { node: None, ..this.pass()? })])
            }),
            _ => self.script(Manner::Submitted, count, |this| this.actions(true)),
        }
    }

    fn script(
        &mut self,
        manner: Manner,
        mut count: u32,
        propose: impl Fn(&mut Self) -> Option<Vec<Action>>,
    ) -> Script {
        let (mut lasting, mut actions, mut error) = (self.model.clone(), Vec::new(), None);
        for _ in 0..100 {
            let Some(proposed) = propose(self) else { continue };
            if error.is_some() && !proposed.iter().all(Action::lasts) {
                continue;
            }
            let mut tried = self.model.clone();
            match proposed.iter().try_for_each(|action| tried.apply(action)) {
                Ok(()) => self.model = tried,
                Err(kind) if proposed.len() == 1 && self.chance(8) => error = Some(kind),
                Err(_) => continue,
            }
            for action in proposed.iter().filter(|action| action.lasts()) {
                lasting.apply(action).expect("lasting actions are valid");
            }
            actions.extend(proposed);
            count -= 1;
            if count == 0 {
                break;
            }
        }
        let error = if manner == Manner::Dropped { Some(ErrorKind::NotSubmitted) } else { error };
        if error.is_some() {
            self.model = lasting;
        }
        self.model.end_frame();
        Script {
            manner,
            actions,
            answers: std::mem::take(&mut self.model.answers),
            expected: error.map_or(Ok(std::mem::take(&mut self.model.reads)), Err),
        }
    }

    fn actions(&mut self, in_frame: bool) -> Option<Vec<Action>> {
        let Some((index, target)) = self.any_target() else {
            return Some(vec![self.target(false)?]);
        };
        let aspects = self.pick([Aspects::COLOR, Aspects::DEPTH, Aspects::all()])?;
        let is_rgba8 = |shape: Shape| shape.format == Format::Rgba8 && shape.samples == 1;
        let ordinary = self.model.targets.values().filter(|target| !target.spec.local).count();
        let action = match self.below(100) {
            0..10 if self.focus == Focus::Locals && in_frame => self.target(true)?,
            0..10 if self.focus == Focus::DepthResolves && self.model.fits(&target) => {
                let (pass, mode) = (self.pass()?, self.depth_mode()?);
                return Some(vec![Action::DepthMode(pass.target, mode), Action::Pass(pass)]);
            }
            // Stencil shows only in colour, which the next pass may cover.
            0..30 if self.focus == Focus::SharedSamples => {
                let pass = self.pass()?;
                let target = &self.model.targets[&pass.target];
                let color = self.model.place(target, target.colors.first()?.given());
                return Some(vec![Action::Pass(pass), Action::Read(color)]);
            }
            0..20 if self.focus == Focus::Chains && in_frame => self.target(true)?,
            0..70 if self.focus == Focus::Chains => Action::Pass(self.pass()?),
            0..46 => Action::Pass(self.pass()?),
            46..51 => self.copy(index, &target, aspects)?,
            51..54 => {
                let (from, to) = (self.place(is_rgba8)?, self.place(is_rgba8)?);
                let [source, room] =
                    [from, to].map(|at| self.model.shape(at.texture).size_at(at.level));
                let rect = self.rect([source[0].min(room[0]), source[1].min(room[1])]);
                let corner = [room[0] - rect.width, room[1] - rect.height];
                Action::CopyRegion(from, rect, to, corner.map(|last| self.below(last + 1) as i32))
            }
            54..59 if self.model.fits(&target) => Action::Resolve(index, aspects),
            59..66 => Action::Read(self.place(|shape| !shape.format.is_depth())?),
            66..70 if target.depth.is_some() => Action::ReadDepth(index),
            70..75 => {
                let place = self
                    .place(is_rgba8)
                    .filter(|place| !self.model.images[&place.texture].local)?;
                let size = self.model.shape(place.texture).size_at(place.level);
                Action::Upload(place, self.rect(size), self.color())
            }
            75..77 => {
                let texture = self.place(|shape| is_rgba8(shape) && shape.mipmaps)?.texture;
                (!self.model.images[&texture].local).then_some(Action::GenerateMipmaps(texture))?
            }
            77..82 if target.spec.samples > 1 => Action::AutoResolve(index, self.chance(40)),
            82..84 => Action::DepthMode(index, self.depth_mode()?),
            84..86 => return self.resizes(index),
            86..90 if ordinary >= MOST_TARGETS || !self.model.fits(&target) => {
                Action::DropTarget(index)
            }
            86..90 => self.target(false)?,
            90.. if in_frame => self.target(true)?,
            _ => return None,
        };
        Some(vec![action])
    }

    /// Of one target, which may leave others unusable, or of all.
    fn resizes(&mut self, one: usize) -> Option<Vec<Action>> {
        // The samples that a frame-local target has made cannot follow their texture.
        if self.model.targets.values().any(|target| target.spec.local && target.spec.samples > 1) {
            return None;
        }
        let all = self.chance(70);
        if all || self.chance(50) {
            self.size = self.pick(SIZES)?;
        }
        let can = |(index, target): &(&usize, &Rc<Target>)| {
            (all || **index == one)
                && target.spec.level.unwrap_or(0) == 0
                && !target.spec.local
                && target.images().all(|image| !self.model.images[&image].local)
        };
        let targets = self.model.targets.iter().filter(can);
        Some(targets.map(|(index, _)| Action::Resize(*index, self.size)).collect())
    }

    fn copy(&mut self, from: usize, source: &Target, aspects: Aspects) -> Option<Action> {
        let (to, destination) = self.any_target()?;
        let alike = |a: &Attached, b: &Attached| {
            let [a, b] = [a, b].map(|attached| self.model.shape(attached.given()));
            (a.format, a.samples) == (b.format, b.samples)
                && (a.samples == 1 || self.caps.has(Capability::MultisampledCopy))
        };
        let colors = !source.colors.is_empty()
            && source.colors.len() == destination.colors.len()
            && source.colors.iter().zip(&destination.colors).all(|(a, b)| alike(a, b));
        let is_r32f = |color: &Attached| self.model.shape(color.given()).format == Format::R32F;
        let depth = source.depth.is_some_and(|depth| match destination.depth {
            Some(into) => alike(&depth, &into),
            None => {
                aspects == Aspects::DEPTH
                    && source.spec.samples > 1
                    && is_r32f(&destination.colors[0])
            }
        });
        let possible = (colors || !aspects.contains(Aspects::COLOR))
            && (depth || !aspects.contains(Aspects::DEPTH))
            && source.spec.is_multiview == destination.spec.is_multiview
            && self.model.fits(source)
            && self.model.fits(&destination);
        possible.then_some(Action::Copy { from, to, aspects })
    }

    fn pass(&mut self) -> Option<Pass> {
        let last = self.last_target.filter(|last| self.model.targets.contains_key(last));
        let again = last.filter(|_| self.often(Focus::Chains, 15, 45));
        let index = again.or(self.any_target().map(|(index, _)| index))?;
        let (target, clears) =
            (self.model.targets[&index].clone(), if again.is_some() { 5 } else { 35 });
        self.last_target = Some(index);
        let (depth, stencil) = ((1 + self.below(8)) as f32 / 8.0, self.below(3) as u8);
        let mut color = || {
            let color = self.color();
            self.ops(color, clears)
        };
        Some(Pass {
            target: index,
            colors: target.colors.iter().map(|_| color()).collect(),
            depth: self.ops(depth, clears),
            stencil: self.ops(stencil, clears / 2),
            mipmaps: self.chance(85),
            fills: (0..self.below(4)).filter_map(|_| self.fill(&target, last)).collect(),
            node: self.chance(20).then(|| NodeSpec {
                executes: self.chance(85),
                has_on_before: self.chance(25),
                reads_on_after: self
                    .place(|shape| !shape.format.is_depth())
                    .filter(|_| self.chance(25)),
            }),
        })
    }

    fn ops<T>(&mut self, value: T, clears: u32) -> Ops<T> {
        let store = self.chance(25).then(|| self.chance(60));
        Ops {
            clear: self.chance(clears).then_some(value),
            store,
            resolve: !self.often(Focus::Levels, 40, 12),
        }
    }

    /// A texture that the last pass drew into, if this target can read it at its own pixel.
    fn own_pixel_source(&mut self, target: &Target, last: usize) -> Option<Place> {
        let last = self.model.targets[&last].clone();
        let texture =
            self.pick(last.colors.iter().chain(&last.depth).filter_map(|it| it.buffer))?;
        let shape = self.model.shape(texture);
        let fits = (shape.layers, shape.samples, shape.size) == (1, 1, self.model.size(target));
        fits.then_some(Place { texture, level: 0, layer: 0 })
    }

    fn fill(&mut self, target: &Target, last: Option<usize>) -> Option<Fill> {
        let last = last.filter(|_| self.often(Focus::Chains, 70, 10));
        let own_pixel = last.and_then(|last| self.own_pixel_source(target, last));
        let depth = target.depth.map(|depth| self.model.shape(depth.given()).format);
        let has_stencil = depth.is_some_and(Format::has_stencil);
        let styles = if self.often(Focus::SharedSamples, 50, 0) { 4 } else { 10 };
        let style = match self.below(styles) {
            _ if own_pixel.is_some() => Style::Sample {
                from: own_pixel?,
                binds_all_levels: self.chance(40),
                at_own_pixel: true,
            },
            0..2 if has_stencil => Style::WriteStencil(1 + self.below(2) as u8),
            2..4 if has_stencil => Style::WhereStencil(self.below(3) as u8),
            0..6 if depth.is_some() => {
                // Odd, so unlike any clear, and unlike the draws before it.
                self.depths_drawn += 1;
                Style::Nearer((self.depths_drawn * 1237 % 2048 * 2 + 1) as f32 / 4096.0)
            }
            0..9 if self.chance(70) => {
                let own_depth = target.depth.and_then(|depth| depth.buffer);
                let own_depth = own_depth.map(|texture| self.model.place(target, texture));
                let from = match own_depth.filter(|at| self.model.shape(at.texture).samples == 1) {
                    Some(depth) if self.chance(30) => depth,
                    _ => self.place(|shape| shape.samples == 1)?,
                };
                Style::Sample { from, binds_all_levels: self.chance(40), at_own_pixel: false }
            }
            _ => self.pick([Style::Plain, Style::Points, Style::Lines])?,
        };
        // Which sample a resolve takes must not matter.
        let may_cut = match style {
            Style::WriteStencil(_) | Style::Points | Style::Lines => false,
            Style::Nearer(_) => self.caps.has(Capability::DepthResolveModes),
            _ => true,
        };
        let ends_halfway = may_cut && target.spec.samples > 1 && self.chance(50);
        Some(Fill {
            rect: self.rect(self.model.size(target)),
            ends_halfway,
            color: self.color(),
            style,
            is_queried: self.chance(8),
        })
    }

    /// New targets and textures are favoured, or locals would seldom be used.
    fn recent<T>(&mut self, mut choices: Vec<T>) -> Option<T> {
        if self.chance(35) {
            choices.drain(..choices.len().saturating_sub(2));
        }
        self.pick(choices)
    }

    fn any_target(&mut self) -> Option<(usize, Rc<Target>)> {
        self.recent(self.model.targets.clone().into_iter().collect())
    }

    fn place(&mut self, wanted: impl Fn(Shape) -> bool) -> Option<Place> {
        let texture =
            self.recent(self.model.textures().filter(|(_, shape)| wanted(*shape)).collect())?;
        self.pick(places(texture))
    }

    fn rect(&mut self, size: [u32; 2]) -> Rect {
        let [x, y] = size.map(|side| self.below(side));
        let part =
            Rect::new(x as i32, y as i32, 1 + self.below(size[0] - x), 1 + self.below(size[1] - y));
        if self.chance(30) { Rect::covering(size) } else { part }
    }

    fn depth_mode(&mut self) -> Option<DepthResolveMode> {
        self.pick([DepthResolveMode::Min, DepthResolveMode::Max])
    }

    fn color(&mut self) -> Rgba {
        [0; 4].map(|_| self.below(256) as u8)
    }

    fn pick<T>(&mut self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        let mut choices: Vec<_> = choices.into_iter().collect();
        (!choices.is_empty())
            .then(|| choices.swap_remove(self.below(choices.len() as u32) as usize))
    }

    /// A chance that is higher in seeds with this focus.
    fn often(&mut self, focus: Focus, percent: u32, otherwise: u32) -> bool {
        self.chance(if self.focus == focus { percent } else { otherwise })
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.below(100) < percent
    }

    /// SplitMix64.
    fn below(&mut self, end: u32) -> u32 {
        self.state = self.state.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ mixed >> 31) % u64::from(end)) as u32
    }
}

fn places((texture, shape): (usize, Shape)) -> impl Iterator<Item = Place> {
    (0..shape.levels())
        .flat_map(move |level| (0..shape.layers).map(move |layer| Place { texture, level, layer }))
}
