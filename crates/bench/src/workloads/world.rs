//! What the games share: props, materials, cameras, the engine's state filter and the effects.
//!
//! The world is flat and measured in the main view's pixels, with y down. Props turn by right
//! angles and each has one depth, so that every driver draws the same picture.

use super::pieces::{Matrix, SWATCH_SIDE, quad, texture};
use crate::scene::*;

/// Of the main view.
pub const VIEW_SIDE: u32 = 512;
/// Of a shadow view.
pub const SHADOW_SIDE: u32 = 128;
/// Between two depths.
const DEPTH_STEP: f32 = 1.0 / 32_768.0;

/// A fixed sequence of numbers that look random.
pub struct Dice(pub u32);

impl Dice {
    pub fn below(&mut self, limit: u32) -> u32 {
        self.0 += 1;
        noise(noise(self.0)) % limit
    }

    /// The same, with low numbers the most common, as some assets are used far more than others.
    pub fn popular(&mut self, limit: u32) -> u32 {
        self.below(limit) * self.below(1_000) / 1_000
    }

    pub fn percent(&mut self, chance: u32) -> bool {
        self.below(100) < chance
    }

    pub fn color(&mut self) -> [f32; 4] {
        [(); 4].map(|()| self.below(256) as f32)
    }
}

pub fn product(a: Matrix, b: Matrix) -> Matrix {
    b.map(|column| std::array::from_fn(|row| (0..4).map(|k| a[k][row] * column[k]).sum()))
}

/// Scales x and y, and then moves.
pub fn affine([sx, sy]: [f32; 2], [x, y, z]: [f32; 3]) -> Matrix {
    [[sx, 0., 0., 0.], [0., sy, 0., 0.], [0., 0., 1., 0.], [x, y, z, 1.]]
}

/// The square of the world that a view sees.
#[derive(Clone, Copy)]
pub struct Camera {
    corner: [f32; 2],
    span: f32,
}

impl Camera {
    pub fn main(frame: u32) -> Self {
        Self { corner: [3.0 * frame as f32, 0.0], span: VIEW_SIDE as f32 }
    }

    /// It is a 16th of a texel off the grid, which keeps edges and taps apart.
    pub fn shadow(corner: [u32; 2], span: u32) -> Self {
        let nudge = span as f32 / SHADOW_SIDE as f32 / 16.0;
        Self { corner: corner.map(|at| at as f32 - nudge), span: span as f32 }
    }

    fn uv(self) -> Matrix {
        let [x, y] = self.corner.map(|at| -at / self.span);
        affine([1.0 / self.span; 2], [x, y, 0.0])
    }

    pub fn clip(self) -> Matrix {
        product(affine([2.0, -2.0], [-1.0, 1.0, 0.0]), self.uv())
    }

    /// Where a point lies in a shadow map, of which this view fills a square.
    pub fn lookup(self, [u, v]: [f32; 2], extent: f32) -> Matrix {
        product(affine([extent; 2], [u, v, -DEPTH_STEP / 2.0]), self.uv())
    }

    pub fn sees(self, prop: &Prop) -> bool {
        (0..2).all(|axis| (-8.0..self.span + 8.0).contains(&(prop.at[axis] - self.corner[axis])))
    }
}

/// The vertices of a model: 3 to 52 small quads, or for one in 50 some hundreds. A third of them
/// face away.
pub struct Model {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
}

pub struct Vertex {
    pub point: [f32; 3],
    pub normal: [f32; 3],
    pub uv: [f32; 2],
    /// The same for a whole quad: its colour, or what picks its bone.
    pub extra: u32,
}

impl Model {
    pub fn new(dice: &mut Dice) -> Self {
        let quads = 3 + if dice.percent(2) { dice.below(400) } else { dice.popular(50) };
        let mut model = Self { vertices: Vec::new(), indices: Vec::new() };
        for first in (0..quads).map(|quad| 4 * quad) {
            let (extra, shift) = (dice.below(u32::MAX), dice.below(4) as f32);
            let normal = [[1., 0., 0.], [0., 1., 0.], [0., 0., 1.]][dice.below(3) as usize];
            let corners = quad([dice.below(5), dice.below(5)], dice.below(2) + 4 * dice.below(2));
            model.vertices.extend(corners.map(|[x, y, u, v]| Vertex {
                point: [x, y, 0.0],
                normal,
                uv: [u + shift, v].map(|texel| texel / SWATCH_SIDE as f32),
                extra,
            }));
            let order = if dice.percent(33) { [0, 1, 2, 2, 1, 3] } else { [0, 2, 1, 1, 2, 3] };
            model.indices.extend(order.map(|corner| first + corner));
        }
        model
    }
}

/// How a material is drawn, in the order of drawing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Surface {
    Lit,
    TwoSided,
    Unlit,
    Cutout,
    Glowing,
}

#[derive(Clone, Copy)]
pub struct Material {
    pub surface: Surface,
    pub group: usize,
}

/// Materials that each have their own uniforms and texture, and one of 16 detail textures. Each
/// surface comes with its share in 100.
pub fn materials(scene: &mut Scene, count: u32, shares: &[(Surface, usize)]) -> Vec<Material> {
    let mut dice = Dice(count << 20);
    let surfaces: Vec<_> = shares.iter().flat_map(|&(kind, share)| vec![kind; share]).collect();
    let details: Vec<_> = (0..16).map(|seed| scene.image(texture(SWATCH_SIDE, !seed))).collect();
    let material = |seed| {
        let resources = [
            Resource::Buffer(scene.buffer(Role::Uniform, &dice.color())),
            Resource::Image(scene.image(texture(SWATCH_SIDE, seed))),
            Resource::Image(details[dice.below(16) as usize]),
            Resource::Nearest,
        ];
        Material { surface: surfaces[dice.below(100) as usize], group: scene.group(1, &resources) }
    };
    (0..count).map(material).collect()
}

/// A model somewhere in the world.
#[derive(Clone, Copy)]
pub struct Prop {
    pub number: usize,
    pub model: usize,
    pub material: Material,
    pub tint: [f32; 4],
    /// In steps, from near to far.
    pub depth: u32,
    pub casts: bool,
    at: [f32; 2],
    turn: u32,
}

impl Prop {
    pub fn matrix(&self) -> Matrix {
        let (cos, sin) = [(1., 0.), (0., 1.), (-1., 0.), (0., -1.)][self.turn as usize];
        let [x, y, z] = [self.at[0], self.at[1], self.depth as f32 * DEPTH_STEP];
        [[cos, sin, 0., 0.], [-sin, cos, 0., 0.], [0., 0., 1., 0.], [x, y, z, 1.]]
    }
}

/// The props of a frame. Each model is used once, and then the popular ones again, mostly with the
/// same material. A tenth move from frame to frame, and a few come and go.
pub fn props(count: u32, models: u32, materials: &[Material], frame: u32) -> Vec<Prop> {
    let mut dice = Dice(0);
    let prop = |number: u32| {
        let model = if number < models { number } else { dice.popular(models) };
        let seed = if dice.percent(20) { models + number } else { model };
        let material =
            materials[Dice((1 << 30) + 2 * seed).popular(materials.len() as u32) as usize];
        let step = if dice.percent(10) { 2 * frame } else { 0 };
        Prop {
            number: number as usize,
            model: model as usize,
            material,
            tint: dice.color(),
            depth: 1 + dice.below(30_000),
            casts: dice.percent(70) && material.surface != Surface::Glowing,
            at: [dice.below(VIEW_SIDE), dice.below(VIEW_SIDE) + step].map(|at| at as f32),
            turn: dice.below(4),
        }
    };
    let mut all: Vec<_> = (0..count).map(prop).collect();
    all.retain(|prop| noise(2 * prop.number as u32 + frame) % 200 != 1);
    all.sort_by_key(|prop| noise(prop.number as u32));
    all
}

/// Records a pass as engines do: it sets what differs from the draw before, and after a new
/// pipeline, the groups other than the view's.
#[derive(Default)]
pub struct Encoder {
    pub calls: Calls,
    /// What set the pipeline, groups 0 to 2, vertex slots 0 and 1, and the indices.
    state: [Option<Call>; 7],
}

impl Encoder {
    fn set(&mut self, place: usize, call: Call) -> bool {
        let differs = self.state[place].replace(call) != Some(call);
        self.calls.calls.extend(differs.then_some(call));
        differs
    }

    pub fn pipeline(&mut self, pipeline: usize) {
        if self.set(0, Call::Pipeline(pipeline)) {
            self.state[2..4].fill(None);
        }
    }

    pub fn bind(&mut self, scene: &Scene, group: usize) {
        self.set(1 + scene.groups[group].number as usize, Call::Bind(group));
    }

    pub fn buffers(&mut self, vertices: &[usize], indices: usize) {
        for (slot, &buffer) in (0..).zip(vertices) {
            self.set(4 + slot as usize, Call::Vertices { slot, buffer });
        }
        self.set(6, Call::Indices(indices));
    }

    /// The call that draws a mesh, which sets its buffers only if they are not set.
    pub fn mesh(&mut self, scene: &Scene, mesh: usize) -> Call {
        match self.state[6].replace(Call::Mesh(mesh)) == Some(Call::Mesh(mesh)) {
            true => Call::Indexed(Part::new(0, scene.meshes[mesh].count, 0)),
            false => Call::Mesh(mesh),
        }
    }
}

/// Bloom: a picture is shrunk twice, blurred both ways, and added to itself in image 0.
pub struct Effects(Vec<(usize, Calls)>);

impl Effects {
    pub fn new(scene: &mut Scene, picture: usize) -> Self {
        let [half, quarter, other] = [2, 4, 4].map(|by| scene.image(Image::target(VIEW_SIDE / by)));
        let (texel, nudge) = (4.0 / VIEW_SIDE as f32, 0.25 / VIEW_SIDE as f32);
        let steps = [
            ("blur", picture, picture, half, [texel, 0.0]),
            ("blur", half, half, quarter, [0.0, texel]),
            ("blur", quarter, quarter, other, [texel, 0.0]),
            ("blur", other, other, quarter, [0.0, texel]),
            ("combine", picture, quarter, 0, [0.0; 2]),
        ];
        let first = scene.groups.len();
        let step = |(fragment, image, glow, target, [x, y]): (_, _, _, _, [f32; 2])| {
            let inputs = [Resource::Image(image), Resource::Nearest, Resource::Image(glow)];
            let group = scene.group(0, &inputs);
            let plain = Pipeline::new(Shader::EFFECT, &[], &[first], size_of::<[f32; 4]>());
            let pipeline = scene.pipeline(Pipeline { fragment: Some(fragment), ..plain });
            let calls = vec![Call::Pipeline(pipeline), Call::Bind(group)];
            let mut all = Calls { calls, ..Calls::default() };
            all.draw(Call::Triangles(1), &[x, y, nudge, nudge]);
            (target, all)
        };
        Self(steps.map(step).into())
    }

    pub fn passes(&self) -> impl Iterator<Item = Op> {
        self.0.iter().map(|(target, calls)| Op::pass(*target, calls.clone()))
    }
}
