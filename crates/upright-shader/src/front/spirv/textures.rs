//! Sampling, loading, storing and measuring textures.
//!
//! SPIR-V packs a layer or a divisor into the coordinate, and gives four channels of a depth
//! texture. naga keeps them apart, and gives one.

use super::binary::{bad_operands, unsupported};
use super::body::{Body, Place, Root, Value};
use super::declarations::OWN_POSITION;
use super::usage::{compares, dense};
use crate::fault::Outcome;
use crate::ir::{self, Expr};
use naga::BinaryOperator::{Add, Divide, Multiply, Subtract};
use naga::ScalarKind::Sint;
use naga::{
    AtomicFunction, DerivativeAxis, DerivativeControl, Expression, ImageClass, ImageDimension,
    ImageQuery, Literal, MathFunction, SampleLevel, Scalar, Statement, SwizzleComponent, TypeInner,
};
use spirv::{ImageOperands, Op};

/// Returns whether the instruction is one of these.
pub fn translate(body: &mut Body, op: Op, operands: &[u32]) -> Outcome<bool> {
    let (is_sparse, op) = (dense(op) != op, dense(op));
    let samples = Op::ImageSampleImplicitLod as u32..=Op::ImageSampleProjDrefExplicitLod as u32;
    let is_gather = matches!(op, Op::ImageGather | Op::ImageDrefGather);
    let (ty, id, result) = match (op, operands) {
        (Op::SampledImage, &[_, id, texture, sampler]) => {
            let (texture, sampler) = (body.place(texture)?, body.place(sampler)?);
            return body.define(id, Value::Sampled { texture, sampler }).map(|()| true);
        }
        (Op::Image, &[_, id, sampled]) => {
            return body.define(id, Value::Place(halves(body, sampled)?.0)).map(|()| true);
        }
        (Op::ImageTexelPointer, &[_, id, texture, coordinate, _]) => {
            let texture = body.place(texture)?;
            return body.define(id, Value::Texel { texture, coordinate }).map(|()| true);
        }
        (Op::ImageWrite, &[texture, coordinate, texel, ..]) => {
            return write(body, texture, coordinate, texel).map(|()| true);
        }
        (_, &[ty, id, sampled, coordinate, ref rest @ ..])
            if is_gather || samples.contains(&(op as u32)) =>
        {
            (ty, id, sample(body, op, sampled, coordinate, rest)?)
        }
        (Op::ImageFetch | Op::ImageRead, &[ty, id, texture, coordinate, ref rest @ ..]) => {
            (ty, id, load(body, texture, coordinate, rest)?)
        }
        (Op::ImageQueryLod, &[ty, id, sampled, coordinate]) => {
            (ty, id, query_level(body, sampled, coordinate)?)
        }
        (Op::ImageQuerySize | Op::ImageQuerySizeLod, &[ty, id, texture, ref level @ ..]) => {
            (ty, id, size(body, texture, level.first().copied())?)
        }
        (Op::ImageQueryLevels | Op::ImageQuerySamples, &[ty, id, texture]) => {
            let is_levels = op == Op::ImageQueryLevels;
            let query = if is_levels { ImageQuery::NumLevels } else { ImageQuery::NumSamples };
            (ty, id, Texture::of(body, texture)?.query(body, query))
        }
        // Every texture is whole in memory.
        (Op::ImageSparseTexelsResident, &[ty, id, _]) => {
            (ty, id, body.to.add(Expression::Literal(Literal::Bool(true))))
        }
        _ => return Ok(false),
    };
    let result = match body.shared.declarations.members(ty) {
        &[code, texel] if is_sparse => {
            let (code, ty) = (body.ty(code)?, body.ty(ty)?);
            let components =
                vec![body.to.add(Expression::ZeroValue(code)), fit(body, result, texel)?];
            body.to.add(Expression::Compose { ty, components })
        }
        _ => fit(body, result, ty)?,
    };
    body.set_result(ty, id, result).map(|()| true)
}

/// A result may have fewer channels than naga's, or narrower ones.
fn fit(body: &mut Body, result: Expr, ty: u32) -> Outcome<Expr> {
    let ty = body.ty(ty)?;
    let numbers = body.to.module.types[ty].inner.vector_size_and_scalar();
    let (size, scalar) = numbers.ok_or_else(bad_operands)?;
    let result = first(body, result, size.map_or(1, |size| size as usize))?;
    Ok(if scalar.width == 2 {
        body.to.convert(result, scalar)
    } else {
        body.signed_as(result, scalar.kind)
    })
}

/// The texture and the sampler of a sampled image. A combined sampler is both.
fn halves(body: &Body, id: u32) -> Outcome<(Place, Place)> {
    match body.lookup(id) {
        Some(Value::Sampled { texture, sampler }) => Ok((texture, sampler)),
        _ => body.place(id).map(|both| (both.clone(), both)),
    }
}

/// The first components of a vector.
fn first(body: &mut Body, vector: Expr, count: usize) -> Outcome<Expr> {
    if body.to.ty(vector).components().unwrap_or(1) as usize == count {
        return Ok(vector);
    }
    let components = body.components(vector);
    body.vector(components.get(..count).ok_or_else(bad_operands)?)
}

fn float(body: &mut Body, value: f32) -> Expr {
    body.to.add(Expression::Literal(Literal::F32(value)))
}

#[derive(Clone, Copy)]
struct Texture {
    image: Expr,
    dim: ImageDimension,
    arrayed: bool,
    class: ImageClass,
}

impl Texture {
    fn of(body: &mut Body, id: u32) -> Outcome<Self> {
        Self::at(body, &halves(body, id)?.0)
    }

    fn at(body: &mut Body, place: &Place) -> Outcome<Self> {
        let image = body.spell(place)?;
        match *body.to.ty(image) {
            TypeInner::Image { dim, arrayed, class } => Ok(Self { image, dim, arrayed, class }),
            _ => Err(bad_operands()),
        }
    }

    fn query(self, body: &mut Body, query: ImageQuery) -> Expr {
        body.to.add(Expression::ImageQuery { image: self.image, query })
    }

    /// The size of level 0, in floats.
    fn extent(self, body: &mut Body) -> Expr {
        let size = self.query(body, ImageQuery::Size { level: None });
        body.to.convert(size, Scalar::F32)
    }

    /// The position in a coordinate, and the component after it if that is wanted.
    fn split(
        self,
        body: &mut Body,
        coordinate: Expr,
        and_next: bool,
    ) -> Outcome<(Expr, Option<Expr>)> {
        let count = match self.dim {
            ImageDimension::D1 => 1,
            ImageDimension::D2 => 2,
            ImageDimension::D3 | ImageDimension::Cube => 3,
        };
        let next = and_next.then(|| body.to.part(coordinate, count));
        Ok((first(body, coordinate, count as usize)?, next))
    }

    /// The position and the layer in a coordinate of integers.
    fn texel(self, body: &mut Body, coordinate: u32) -> Outcome<(Expr, Option<Expr>)> {
        let coordinate = body.value_as(coordinate, Sint)?;
        self.split(body, coordinate, self.arrayed)
    }

    fn four_channels(self, body: &mut Body, texel: Expr) -> Outcome<Expr> {
        if !self.class.is_depth() {
            return Ok(texel);
        }
        let [zero, one] = [0.0, 1.0].map(|value| float(body, value));
        body.vector(&[texel, zero, zero, one])
    }
}

/// The ids of an instruction's optional operands.
#[derive(Default)]
struct Options {
    bias: Option<u32>,
    level: Option<u32>,
    gradients: Option<[u32; 2]>,
    offset: Option<u32>,
    offsets: Option<u32>,
    sample: Option<u32>,
    least_level: Option<u32>,
}

impl Options {
    fn new(operands: &[u32]) -> Outcome<Self> {
        let (&mask, ids) = operands.split_first().unwrap_or((&0, &[]));
        let (mask, mut ids) = (ImageOperands::from_bits_retain(mask), ids.iter().copied());
        let mut take =
            |flags| mask.intersects(flags).then(|| ids.next().ok_or_else(bad_operands)).transpose();
        Ok(Self {
            bias: take(ImageOperands::BIAS)?,
            level: take(ImageOperands::LOD)?,
            gradients: take(ImageOperands::GRAD)?
                .zip(take(ImageOperands::GRAD)?)
                .map(<[_; 2]>::from),
            offset: take(ImageOperands::CONST_OFFSET | ImageOperands::OFFSET)?,
            offsets: take(ImageOperands::CONST_OFFSETS | ImageOperands::OFFSETS)?,
            sample: take(ImageOperands::SAMPLE)?,
            least_level: take(ImageOperands::MIN_LOD)?,
        })
    }

    fn sample_level(&self, body: &mut Body, takes_integer: bool) -> Outcome<SampleLevel> {
        Ok(match (self.level, self.gradients, self.bias) {
            (Some(id), ..) if body.shared.declarations.literal(id) == Some(0) => SampleLevel::Zero,
            (Some(id), ..) => {
                let level = body.value(id)?;
                SampleLevel::Exact(if takes_integer { nearest(body, level) } else { level })
            }
            (_, Some([x, y]), _) => SampleLevel::Gradient { x: body.value(x)?, y: body.value(y)? },
            (_, _, Some(bias)) => SampleLevel::Bias(body.value(bias)?),
            _ => SampleLevel::Auto,
        })
    }
}

fn nearest(body: &mut Body, value: Expr) -> Expr {
    let whole = body.to.math(MathFunction::Round, &[value]);
    body.to.convert(whole, Scalar::I32)
}

fn sampler(body: &mut Body, place: &Place) -> Outcome<Expr> {
    let Root::Global(id) = place.root else { return Err(bad_operands()) };
    match body.shared.variables.combined_sampler(body.to.module, id) {
        Some(global) => Ok(body.to.global(global)),
        None => body.spell(place),
    }
}

fn sample(body: &mut Body, op: Op, sampled: u32, coordinate: u32, rest: &[u32]) -> Outcome<Expr> {
    use Op::*;
    let (texture, own_sampler) = halves(body, sampled)?;
    let (texture, sampler) = (Texture::at(body, &texture)?, sampler(body, &own_sampler)?);
    // The depth to compare with, or the channel to gather.
    let (extra, rest) = match rest {
        [extra, rest @ ..] if compares(op) || op == ImageGather => (Some(*extra), rest),
        _ => (None, rest),
    };
    let options = Options::new(rest)?;
    let mut depth_ref = extra.filter(|_| compares(op)).map(|id| body.value(id)).transpose()?;

    let projects = (ImageSampleProjImplicitLod as u32..=ImageSampleProjDrefExplicitLod as u32)
        .contains(&(op as u32));
    let coordinate = body.value(coordinate)?;
    let (mut coordinate, next) = texture.split(body, coordinate, projects || texture.arrayed)?;
    let array_index = next.filter(|_| !projects).map(|layer| nearest(body, layer));
    if let Some(divisor) = next.filter(|_| projects) {
        let mut parts = body.components(coordinate);
        for part in parts.iter_mut().chain(&mut depth_ref) {
            *part = body.to.binary(Divide, *part, divisor);
        }
        coordinate = body.vector(&parts)?;
    }

    let gather = match (op, extra.and_then(|id| body.shared.declarations.literal(id))) {
        (ImageGather, Some(channel @ 0..4)) => Some(SwizzleComponent::from_index(channel)),
        (ImageGather, _) => return Err(unsupported("gathers from a channel that is not constant")),
        (ImageDrefGather, _) => Some(SwizzleComponent::X),
        _ => None,
    };
    let mut level = match options.sample_level(body, texture.class.is_depth() && !compares(op))? {
        SampleLevel::Auto if gather.is_some() => SampleLevel::Zero,
        level => level,
    };
    if let Some(least) = options.least_level {
        level = at_least(body, texture, coordinate, level, least)?;
    }
    let read = |body: &mut Body, mut offset: Option<Expr>| {
        let mut coordinate = coordinate;
        let varies = |&mut it: &mut Expr| {
            let it = &body.to.function.expressions[it];
            !matches!(it, Expression::Constant(_) | Expression::ZeroValue(_))
        };
        // A gather reads level 0, so an offset is a known step in its coordinate.
        if let Some(texels) = offset.take_if(|it| gather.is_some() && varies(it)) {
            let (texels, extent) = (body.to.convert(texels, Scalar::F32), texture.extent(body));
            let step = body.to.binary(Divide, texels, extent);
            coordinate = body.to.binary(Add, coordinate, step);
        }
        let (image, clamp_to_edge) = (texture.image, false);
        #[rustfmt::skip]
        let sample = Expression::ImageSample {
            image, sampler, gather, coordinate, array_index, offset, level, depth_ref, clamp_to_edge,
        };
        body.to.add(sample)
    };
    if let Some(offsets) = options.offsets {
        // The last texel of each gather is the one at its offset.
        let offsets = body.value(offsets)?;
        let texels = [0, 1, 2, 3].map(|index| {
            let offset = body.to.part(offsets, index);
            let four = read(body, Some(offset));
            body.to.part(four, 3)
        });
        return body.vector(&texels);
    }
    let offset = options.offset.map(|id| body.value_as(id, Sint)).transpose()?;
    let texel = read(body, offset);
    if gather.is_some() || compares(op) { Ok(texel) } else { texture.four_channels(body, texel) }
}

fn is_subpass_input(body: &Body, texture: u32) -> Outcome<bool> {
    const SUBPASS: u32 = spirv::Dim::DimSubpassData as u32;
    let (all, Root::Global(id)) = (body.shared.declarations, halves(body, texture)?.0.root) else {
        return Ok(false);
    };
    let ty = all.variable(id).map(|it| all.parts(all.element(it.ty)));
    Ok(matches!(ty, Some((Op::TypeImage, [_, _, SUBPASS, ..]))))
}

fn own_pixel(body: &mut Body) -> Outcome<Expr> {
    let pointer = body.spell(&body.place(OWN_POSITION)?)?;
    let (vector, pattern) = (body.to.load(pointer), SwizzleComponent::XYZW);
    let position = body.to.add(Expression::Swizzle { size: naga::VectorSize::Bi, vector, pattern });
    Ok(body.to.convert(position, Scalar::I32))
}

fn load(body: &mut Body, texture: u32, coordinate: u32, rest: &[u32]) -> Outcome<Expr> {
    let is_subpass = is_subpass_input(body, texture)?;
    let (texture, options) = (Texture::of(body, texture)?, Options::new(rest)?);
    let (mut coordinate, array_index) = match is_subpass {
        true => (own_pixel(body)?, None),
        false => texture.texel(body, coordinate)?,
    };
    let mut integer = |id: Option<u32>| id.map(|id| body.value_as(id, Sint)).transpose();
    let (offset, sample) = (integer(options.offset)?, integer(options.sample)?);
    let mut level = integer(options.level)?;
    if let Some(offset) = offset {
        coordinate = body.to.binary(Add, coordinate, offset);
    }
    if texture.class.is_mipmapped() && level.is_none() {
        level = Some(body.to.add(Expression::Literal(Literal::I32(0))));
    }
    let image = texture.image;
    let texel =
        body.to.add(Expression::ImageLoad { image, coordinate, array_index, sample, level });
    texture.four_channels(body, texel)
}

fn write(body: &mut Body, texture: u32, coordinate: u32, texel: u32) -> Outcome {
    let texture = Texture::of(body, texture)?;
    let ImageClass::Storage { format, .. } = texture.class else { return Err(bad_operands()) };
    let ((coordinate, array_index), scalar) =
        (texture.texel(body, coordinate)?, Scalar::from(format));
    let texel = body.value_as(texel, scalar.kind)?;
    let texel = body.to.convert(texel, scalar);
    let mut channels = body.components(texel);
    channels.resize(4, body.number(0, channels[0])?);
    let value = body.vector(&channels)?;
    body.to.push(Statement::ImageStore { image: texture.image, coordinate, array_index, value });
    Ok(())
}

pub fn atomic(
    body: &mut Body,
    texture: &Place,
    coordinate: u32,
    fun: AtomicFunction,
    value: Expr,
) -> Outcome<Expr> {
    let texture = Texture::at(body, texture)?;
    let (coordinate, layer) = texture.texel(body, coordinate)?;
    Ok(ir::image_atomic(&mut body.to, texture.image, coordinate, layer, fun, value))
}

fn size(body: &mut Body, texture: u32, level: Option<u32>) -> Outcome<Expr> {
    let texture = Texture::of(body, texture)?;
    let level = level.map(|id| body.value_as(id, Sint)).transpose()?;
    let size = texture.query(body, ImageQuery::Size { level });
    if !texture.arrayed {
        return Ok(size);
    }
    let mut parts = body.components(size);
    parts.push(texture.query(body, ImageQuery::NumLayers));
    body.vector(&parts)
}

/// GL ES cannot ask for the level of detail, so this works out what an isotropic sampler would use.
fn level_of_detail(body: &mut Body, texture: Texture, position: Expr) -> Outcome<Expr> {
    let mut extent = texture.extent(body);
    if texture.dim == ImageDimension::Cube {
        // A face spans twice the major axis.
        let magnitudes = body.to.math(MathFunction::Abs, &[position]);
        let magnitudes = body.components(magnitudes).into_iter();
        let major = magnitudes.reduce(|a, b| body.to.math(MathFunction::Max, &[a, b]));
        let major = major.ok_or_else(bad_operands)?;
        let (span, side) = (body.to.binary(Add, major, major), body.to.part(extent, 0));
        extent = body.to.binary(Divide, side, span);
    }
    let texels = body.to.binary(Multiply, position, extent);
    let steps = [DerivativeAxis::X, DerivativeAxis::Y].map(|axis| {
        let ctrl = DerivativeControl::None;
        let step = body.to.add(Expression::Derivative { axis, ctrl, expr: texels });
        body.to.math(MathFunction::Length, &[step])
    });
    let longest = body.to.math(MathFunction::Max, &steps);
    Ok(body.to.math(MathFunction::Log2, &[longest]))
}

/// An implicit level, clamped from below.
fn at_least(
    body: &mut Body,
    texture: Texture,
    position: Expr,
    level: SampleLevel,
    least: u32,
) -> Outcome<SampleLevel> {
    let bias = match level {
        SampleLevel::Auto => float(body, 0.0),
        SampleLevel::Bias(bias) => bias,
        _ => return Err(unsupported("gradients together with a least level")),
    };
    let (least, detail) = (body.value(least)?, level_of_detail(body, texture, position)?);
    let own = body.to.binary(Add, detail, bias);
    Ok(SampleLevel::Exact(body.to.math(MathFunction::Max, &[own, least])))
}

/// The level within the texture, and the level of detail before it is clamped.
fn query_level(body: &mut Body, sampled: u32, coordinate: u32) -> Outcome<Expr> {
    let (texture, coordinate) = (Texture::of(body, sampled)?, body.value(coordinate)?);
    let position = texture.split(body, coordinate, false)?.0;
    let detail = level_of_detail(body, texture, position)?;
    let ([zero, one], levels) =
        ([0.0, 1.0].map(|value| float(body, value)), texture.query(body, ImageQuery::NumLevels));
    let levels = body.to.convert(levels, Scalar::F32);
    let last = body.to.binary(Subtract, levels, one);
    let level = body.to.math(MathFunction::Clamp, &[detail, zero, last]);
    body.vector(&[level, detail])
}
