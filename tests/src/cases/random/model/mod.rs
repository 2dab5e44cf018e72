//! What actions do to pixels, worked out on the CPU one action at a time. Nothing is merged,
//! put off or shared here.

mod pass;
mod transfer;

use super::script::*;
use crate::kit::*;
use std::collections::BTreeMap;
use std::rc::Rc;

/// A pixel's left and right samples. Depth and stencil use the first channel.
type Pixel = [[f32; 4]; 2];
type Done<T = ()> = Result<T, ErrorKind>;

/// Hidden samples and internal depth are numbered from here.
const HIDDEN: usize = 1 << 20;

#[derive(Clone, Copy, Default, PartialEq)]
enum Life {
    #[default]
    Unwritten,
    Stored,
    UntilTheFrameEnds,
    Discarded,
}

/// The colour, depth or stencil of one place, in stored rows.
#[derive(Clone, Default)]
struct Plane {
    life: Life,
    pixels: Rc<Vec<Pixel>>,
    drawn: Option<RowOrder>,
    roundings: u32,
    written_at: u64,
}

impl Plane {
    fn is_held(&self) -> bool {
        matches!(self.life, Life::Stored | Life::UntilTheFrameEnds)
    }

    fn filled([width, height]: [u32; 2], value: [f32; 4]) -> Self {
        Self { pixels: Rc::new(vec![[value; 2]; (width * height) as usize]), ..Self::default() }
    }

    /// Depth by a mode, colour by the average.
    fn resolved(&self, mode: Option<DepthResolveMode>) -> Self {
        let combine = |left: f32, right: f32| match mode {
            Some(DepthResolveMode::Max) => left.max(right),
            Some(_) => left.min(right),
            None => (left + right) / 2.0,
        };
        let resolve = |[l, r]: &Pixel| [[0, 1, 2, 3].map(|c| combine(l[c], r[c])); 2];
        let pixels: Vec<_> = self.pixels.iter().map(resolve).collect();
        let roundings = self.roundings + u32::from(pixels != *self.pixels);
        Self { pixels: Rc::new(pixels), roundings, life: Life::Stored, ..self.clone() }
    }
}

#[derive(Clone)]
pub struct Image {
    pub shape: Shape,
    pub local: bool,
    made_at: u64,
}

#[derive(Clone, Copy)]
pub struct Attached {
    pub buffer: Option<usize>,
    hidden: Option<usize>,
    resolve: Option<usize>,
}

impl Attached {
    fn drawn(self) -> usize {
        self.hidden.or(self.buffer).expect("one or the other")
    }

    pub fn given(self) -> usize {
        self.buffer.unwrap_or(self.drawn())
    }

    fn images(self) -> impl Iterator<Item = usize> {
        [self.buffer, self.hidden, self.resolve].into_iter().flatten()
    }
}

#[derive(Clone)]
pub struct Target {
    pub spec: TargetSpec,
    pub colors: Vec<Attached>,
    pub depth: Option<Attached>,
    rows: RowOrder,
    auto_resolve: bool,
    mode: DepthResolveMode,
}

impl Target {
    pub fn images(&self) -> impl Iterator<Item = usize> {
        self.colors.iter().chain(&self.depth).flat_map(|attached| attached.images())
    }

    /// Each of its views, as a target of one layer.
    fn views(&self) -> Vec<Self> {
        let of = |layer| Self { spec: TargetSpec { layer, ..self.spec.clone() }, ..self.clone() };
        if self.spec.is_multiview { vec![of(Some(0)), of(Some(1))] } else { vec![self.clone()] }
    }
}

#[derive(Clone)]
pub struct Model {
    pub images: BTreeMap<usize, Image>,
    pub targets: BTreeMap<usize, Rc<Target>>,
    pub reads: Vec<Picture>,
    pub answers: Vec<bool>,
    /// True for stencil.
    planes: BTreeMap<(Place, bool), Plane>,
    /// The hidden samples of each place, for each row order. All have four samples.
    samples: BTreeMap<(Place, bool), usize>,
    /// The hidden images of each target that has not ended, and whether that target is local.
    /// One whose local texture has ended cannot be used, yet still holds its other samples.
    holders: BTreeMap<usize, (Vec<usize>, bool)>,
    native: RowOrder,
    textures_made: usize,
    targets_made: usize,
    clock: u64,
}

impl Model {
    pub fn new(native: RowOrder) -> Self {
        let (images, targets, reads, answers, planes, samples, holders) = Default::default();
        Self {
            images,
            targets,
            reads,
            answers,
            planes,
            samples,
            holders,
            native,
            textures_made: 0,
            targets_made: 0,
            clock: 0,
        }
    }

    pub fn textures(&self) -> impl Iterator<Item = (usize, Shape)> {
        self.images.range(..HIDDEN).map(|(index, image)| (*index, image.shape))
    }

    pub fn shape(&self, image: usize) -> Shape {
        self.images[&image].shape
    }

    pub fn size(&self, target: &Target) -> [u32; 2] {
        let first = target.colors.first().or(target.depth.as_ref()).expect("an attachment");
        self.size_at(self.place(target, first.given()))
    }

    /// Whether all its attachments still have one size.
    pub fn fits(&self, target: &Target) -> bool {
        target.images().all(|image| self.size_at(self.place(target, image)) == self.size(target))
    }

    pub fn end_frame(&mut self) {
        self.images.retain(|_, image| !image.local);
        self.holders.retain(|_, (_, local)| !*local);
        self.end_unheld_samples();
        let lives = |image| self.images.contains_key(&image);
        self.targets.retain(|_, target| !target.spec.local && target.images().all(lives));
        self.planes.retain(|(place, _), _| lives(place.texture));
        for plane in self.planes.values_mut().filter(|plane| plane.life == Life::UntilTheFrameEnds)
        {
            plane.life = Life::Discarded;
        }
    }

    pub fn apply(&mut self, action: &Action) -> Done {
        self.clock += 1;
        match *action {
            Action::Texture(shape) => _ = self.add_texture(shape, false),
            Action::Target(ref spec) => self.add_target(spec),
            Action::DropTarget(target) => {
                self.targets.remove(&target);
                self.holders.remove(&target);
                self.end_unheld_samples();
            }
            Action::Resize(target, size) => self.resize(target, size),
            Action::AutoResolve(target, on) => self.target_mut(target).auto_resolve = on,
            Action::DepthMode(target, mode) => self.target_mut(target).mode = mode,
            Action::Upload(place, rect, color) => {
                self.write_region(place, rect, std::iter::repeat([color.floats(); 2]), 0)
            }
            Action::GenerateMipmaps(texture) => (0..self.shape(texture).layers)
                .for_each(|layer| self.build_mipmaps(Place { texture, level: 0, layer })),
            Action::Pass(ref pass) => {
                if pass.node.is_none_or(|node| node.executes) {
                    self.pass(pass)?;
                }
                if let Some(place) = pass.node.and_then(|node| node.reads_on_after) {
                    self.read_back(place, None)?;
                }
            }
            Action::Copy { from, to, aspects } => {
                for (from, to) in self.targets[&from].views().iter().zip(self.targets[&to].views())
                {
                    self.copy(from, &to, aspects)?;
                }
            }
            Action::CopyRegion(from, rect, to, corner) => {
                self.copy_region(from, rect, to, corner)?
            }
            Action::Resolve(target, aspects) => {
                for view in self.targets[&target].views() {
                    self.resolve(&view, aspects)?;
                }
            }
            Action::Read(place) => self.read_back(place, None)?,
            Action::ReadDepth(target) => {
                let target = self.targets[&target].clone();
                let depth = target.depth.expect("it has depth").given();
                self.read_back(self.place(&target, depth), Some(target.mode))?;
            }
        }
        Ok(())
    }

    fn end_unheld_samples(&mut self) {
        let is_held = |image| self.holders.values().any(|(held, _)| held.contains(&image));
        let lives = |place: &Place| self.images.contains_key(&place.texture);
        self.samples.retain(|(place, _), image| is_held(*image) && lives(place));
    }

    fn target_mut(&mut self, target: usize) -> &mut Target {
        Rc::make_mut(self.targets.get_mut(&target).expect("a live target"))
    }

    fn add_texture(&mut self, shape: Shape, local: bool) -> usize {
        self.images.insert(self.textures_made, Image { shape, local, made_at: self.clock });
        self.textures_made += 1;
        self.textures_made - 1
    }

    fn rows(&self, spec: &TargetSpec) -> RowOrder {
        match spec.origin {
            Origin::Top => RowOrder::TopFirst,
            Origin::Bottom => RowOrder::BottomFirst,
            Origin::Native => self.native,
        }
    }

    fn sample_keys(&self, spec: &TargetSpec, texture: usize) -> Vec<(Place, bool)> {
        let first = self.place_in(spec, texture);
        let layers = first.layer..=first.layer + u32::from(spec.is_multiview);
        layers
            .map(|layer| (Place { layer, ..first }, self.rows(spec) == RowOrder::TopFirst))
            .collect()
    }

    /// Whether the views of a new target would find no samples of their own yet, or one set of them.
    pub fn has_whole_samples(&self, spec: &TargetSpec) -> bool {
        spec.samples == 1
            || spec.colors.iter().all(|texture| {
                let keys = self.sample_keys(spec, *texture);
                keys.iter().all(|key| self.samples.get(key) == self.samples.get(&keys[0]))
            })
    }

    fn add_target(&mut self, spec: &TargetSpec) {
        let made = spec.makes.map(|shape| self.add_texture(shape, spec.local));
        let buffers: Vec<_> = made.into_iter().chain(spec.colors.clone()).collect();
        let size = match (buffers.first(), spec.depth) {
            (Some(&first), _) | (_, Some(DepthSpec::Supplied(first))) => {
                self.shape(first).size_at(spec.level.unwrap_or(0))
            }
            _ => unreachable!("a target has a texture"),
        };
        let depth = spec.depth.map(|depth| match depth {
            DepthSpec::Internal(format) => (format, None),
            DepthSpec::Made(format) => {
                (format, Some(self.add_texture(Shape::plain(format, size), spec.local)))
            }
            DepthSpec::Supplied(texture) => (self.shape(texture).format, Some(texture)),
        });
        let (rows, layers) = (self.rows(spec), 1 + u32::from(spec.is_multiview));
        let mut attach = |index: usize, format: Option<Format>, buffer: Option<usize>, resolve| {
            let own = buffer.map(|texture| self.shape(texture));
            let hidden = own.is_none_or(|own| own.samples != spec.samples).then(|| {
                let format = format.or(own.map(|own| own.format)).expect("a format");
                let shape = Shape { samples: spec.samples, layers, ..Shape::plain(format, size) };
                let mut number = HIDDEN + self.targets_made * 8 + index;
                if let Some(texture) = buffer {
                    for key in self.sample_keys(spec, texture) {
                        number = *self.samples.entry(key).or_insert(number);
                    }
                }
                let local = buffer.map_or(spec.local, |texture| self.images[&texture].local);
                self.images.entry(number).or_insert(Image { shape, local, made_at: 0 });
                number
            });
            Attached { buffer, hidden, resolve }
        };
        let depth =
            depth.map(|(format, buffer)| attach(7, Some(format), buffer, spec.depth_resolve));
        let color = |(index, texture): (usize, &usize)| {
            attach(index, None, Some(*texture), spec.resolve.filter(|_| index == 0))
        };
        let colors = buffers.iter().enumerate().map(color).collect();
        let (spec, mode) = (spec.clone(), DepthResolveMode::Min);
        let target = Target { spec, colors, depth, rows, auto_resolve: true, mode };
        self.holders.insert(self.targets_made, (target.images().collect(), target.spec.local));
        self.targets.insert(self.targets_made, Rc::new(target));
        self.targets_made += 1;
    }

    fn resize(&mut self, target: usize, size: [u32; 2]) {
        self.targets[&target].clone().images().for_each(|image| self.resize_image(image, size));
        for ((place, _), samples) in self.samples.clone() {
            self.resize_image(samples, self.size_at(place));
        }
    }

    fn resize_image(&mut self, index: usize, size: [u32; 2]) {
        let image = self.images.get_mut(&index).expect("a live image");
        if std::mem::replace(&mut image.shape.size, size) != size {
            image.made_at = if index < HIDDEN { self.clock } else { 0 };
            self.planes.retain(|(place, _), _| place.texture != index);
        }
    }

    pub fn place(&self, target: &Target, texture: usize) -> Place {
        self.place_in(&target.spec, texture)
    }

    fn place_in(&self, spec: &TargetSpec, texture: usize) -> Place {
        let level = spec.level.filter(|_| texture < HIDDEN).unwrap_or(0);
        let layer = spec.layer.filter(|_| self.shape(texture).layers > 1).unwrap_or(0);
        Place { texture, level, layer }
    }

    fn size_at(&self, place: Place) -> [u32; 2] {
        self.shape(place.texture).size_at(place.level)
    }

    fn plane(&self, place: Place, stencil: bool) -> Plane {
        let fresh =
            || Plane { written_at: self.images[&place.texture].made_at, ..Plane::default() };
        self.planes.get(&(place, stencil)).cloned().unwrap_or_else(fresh)
    }

    fn write(&mut self, place: Place, stencil: bool, plane: Plane) {
        self.planes.insert((place, stencil), Plane { written_at: self.clock, ..plane });
    }

    fn held_or_zero(&self, place: Place) -> Plane {
        let plane = Some(self.plane(place, false)).filter(Plane::is_held);
        plane.unwrap_or_else(|| Plane::filled(self.size_at(place), [0.0; 4]))
    }

    fn read(&self, place: Place) -> Done<Plane> {
        match self.plane(place, false).life {
            Life::Discarded => Err(ErrorKind::Discarded),
            _ => Ok(self.held_or_zero(place)),
        }
    }

    fn read_back(&mut self, place: Place, mode: Option<DepthResolveMode>) -> Done {
        let Plane { pixels, roundings, .. } = self.read(place)?.resolved(mode);
        self.reads
            .push(Picture { texels: pixels.iter().map(|pixel| pixel[0]).collect(), roundings });
        Ok(())
    }

    fn write_region(
        &mut self,
        place: Place,
        rect: Rect,
        pixels: impl Iterator<Item = Pixel>,
        roundings: u32,
    ) {
        let (mut plane, size) = (self.held_or_zero(place), self.size_at(place));
        for ((x, y), pixel) in pixels_of(rect).zip(pixels) {
            Rc::make_mut(&mut plane.pixels)[(y * size[0] + x) as usize] = pixel;
        }
        let drawn = plane.drawn.filter(|_| rect != Rect::covering(size));
        let roundings = roundings.max(plane.roundings);
        self.write(place, false, Plane { life: Life::Stored, drawn, roundings, ..plane });
    }

    fn build_mipmaps(&mut self, top: Place) {
        let (shape, mut above) = (self.shape(top.texture), self.held_or_zero(top));
        if let Some(plane) = self.planes.get_mut(&(top, false))
            && plane.life == Life::Discarded
            && shape.levels() > 1
        {
            plane.life = Life::Unwritten;
        }
        for level in 1..shape.levels() {
            let pixels =
                Rc::new(shrink(&above.pixels, shape.size_at(level - 1), shape.size_at(level)));
            above = Plane { life: Life::Stored, pixels, roundings: above.roundings + 1, ..above };
            self.write(Place { level, ..top }, false, above.clone());
        }
    }
}

fn pixels_of(rect: Rect) -> impl Iterator<Item = (u32, u32)> {
    let (x, y) = (rect.x as u32, rect.y as u32);
    (y..y + rect.height).flat_map(move |y| (x..x + rect.width).map(move |x| (x, y)))
}

/// Each texel is the average of the area that it covers.
fn shrink(above: &[Pixel], from: [u32; 2], to: [u32; 2]) -> Vec<Pixel> {
    let share = |axis: usize, texel: u32, source: u32| {
        let (start, end) = (texel * from[axis], (texel + 1) * from[axis]);
        let overlap = end.min((source + 1) * to[axis]).saturating_sub(start.max(source * to[axis]));
        overlap as f32 / from[axis] as f32
    };
    tabulate(to, |x, y| {
        let mut sum = [0.0; 4];
        for ((source_x, source_y), pixel) in pixels_of(Rect::covering(from)).zip(above) {
            let weight = share(0, x, source_x) * share(1, y, source_y);
            (0..4).for_each(|channel| sum[channel] += weight * pixel[0][channel]);
        }
        [sum; 2]
    })
}
