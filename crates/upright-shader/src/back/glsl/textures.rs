//! Sampling, loading and measuring textures.
//!
//! Lowering has bounded every load, and left only sizes of level 0 and constant indices into arrays
//! of textures. What remains is that GLSL's comparisons lack most ways to choose a level. Those
//! with gradients exist, so the others are turned into the gradients that choose the same.

use super::globals;
use super::samplers::Element;
use super::scope::Scope;
use crate::fault::{Outcome, fault, refuse};
use crate::ir::{self, Expr};
use crate::reflect::slot;
use naga::{Expression, ImageClass, ImageDimension, ImageQuery, SampleLevel, TypeInner};

/// Gives the text of an operand.
type Operand = fn(&mut Scope, Expr) -> Outcome<String>;

#[derive(Clone, Copy)]
struct Image {
    element: Element,
    dim: ImageDimension,
    arrayed: bool,
    class: ImageClass,
}

impl Image {
    fn of(cx: &Scope, expr: Expr) -> Outcome<Self> {
        let TypeInner::Image { dim, arrayed, class } = *cx.ty(expr) else {
            refuse!(cx.expressions.get_span(expr), "this is not a texture");
        };
        Ok(Self { element: element(cx, expr)?, dim, arrayed, class })
    }

    fn is_storage(self) -> bool {
        matches!(self.class, ImageClass::Storage { .. })
    }

    /// The components of a coordinate, with its layer.
    fn components(self) -> u32 {
        2 + u32::from(self.dim != ImageDimension::D2) + u32::from(self.arrayed)
    }

    /// Its uniform, where no sampler matters.
    fn name(self, cx: &mut Scope) -> String {
        match self.is_storage() {
            true => globals::name(cx.module, self.element.0, cx.shared.stage),
            false => cx.shared.samplers.uniform(cx.module, self.element, None),
        }
    }
}

fn element(cx: &Scope, expr: Expr) -> Outcome<Element> {
    let (array, index) = match cx.expressions[expr] {
        Expression::AccessIndex { base, index } => (base, index),
        _ => (expr, 0),
    };
    match cx.expressions[array] {
        Expression::GlobalVariable(global) => Ok((global, index)),
        _ => Err(fault!(cx.expressions.get_span(expr), "name the texture and sampler directly")),
    }
}

/// A storage texture and a place in it, as the first two arguments of a call.
pub fn texel(
    cx: &mut Scope,
    image: Expr,
    coordinate: Expr,
    layer: Option<Expr>,
    text: Operand,
) -> Outcome<String> {
    let image = Image::of(cx, image)?;
    Ok(format!("{}, {}", image.name(cx), place(cx, image, coordinate, layer, text)?))
}

fn place(
    cx: &mut Scope,
    image: Image,
    coordinate: Expr,
    layer: Option<Expr>,
    text: Operand,
) -> Outcome<String> {
    let parts = [coordinate].into_iter().chain(layer).map(|part| text(cx, part));
    Ok(format!("ivec{}({})", image.components(), parts.collect::<Outcome<Vec<_>>>()?.join(", ")))
}

/// The text of a sample, load or query.
pub fn read(cx: &mut Scope, expr: Expr, text: Operand) -> Outcome<String> {
    match cx.expressions[expr] {
        Expression::ImageQuery { image, query } => {
            let image = Image::of(cx, image)?;
            let wanted = match query {
                ImageQuery::Size { .. } if image.dim == ImageDimension::D3 => "xyz",
                ImageQuery::Size { .. } => "xy",
                ImageQuery::NumLayers => "z",
                _ => return Ok(cx.shared.samplers.count(cx.module, image.element)),
            };
            let (ty, name) = (cx.spell(expr), image.name(cx));
            Ok(match image.class {
                ImageClass::Storage { .. } => format!("{ty}(imageSize({name}).{wanted})"),
                class if class.is_multisampled() => format!("{ty}(textureSize({name}).{wanted})"),
                _ => format!("{ty}(textureSize({name}, 0).{wanted})"),
            })
        }
        Expression::ImageLoad { image, coordinate, array_index, sample, level } => {
            let image = Image::of(cx, image)?;
            let red = if image.class.is_depth() { ".x" } else { "" };
            if cx.shared.on_tile.contains(&slot(&cx.module.global_variables[image.element.0])) {
                return Ok(globals::name(cx.module, image.element.0, cx.shared.stage) + red);
            }
            let (name, place) = (image.name(cx), place(cx, image, coordinate, array_index, text)?);
            let Some(which) = sample.or(level) else {
                return Ok(format!("imageLoad({}, {place})", globals::reader(name, image.class)));
            };
            Ok(format!("texelFetch({name}, {place}, int({})){red}", text(cx, which)?))
        }
        _ => sample(cx, expr, text),
    }
}

enum Level {
    Auto,
    Bias(String),
    Exact(String),
    Gradients(String, String),
}

fn sample(cx: &mut Scope, expr: Expr, text: Operand) -> Outcome<String> {
    let Expression::ImageSample {
        image,
        sampler,
        gather,
        coordinate,
        array_index,
        offset,
        level,
        depth_ref,
        clamp_to_edge,
    } = cx.expressions[expr]
    else {
        refuse!(cx.expressions.get_span(expr), "this does not read a texture");
    };
    let (image, sampler) = (Image::of(cx, image)?, element(cx, sampler)?);
    let name = cx.shared.samplers.uniform(cx.module, image.element, Some(sampler));
    let mut at = text(cx, coordinate)?;
    if clamp_to_edge {
        let edge = cx.repeatable("vec2", format!("(0.5 / vec2(textureSize({name}, 0)))"))?;
        at = format!("clamp({at}, {edge}, 1.0 - {edge})");
    }
    let mut level = match level {
        SampleLevel::Auto => Level::Auto,
        SampleLevel::Zero => Level::Exact("0.0".into()),
        SampleLevel::Exact(level) => Level::Exact(format!("float({})", text(cx, level)?)),
        SampleLevel::Bias(bias) => Level::Bias(text(cx, bias)?),
        SampleLevel::Gradient { x, y } => Level::Gradients(text(cx, x)?, text(cx, y)?),
    };
    if depth_ref.is_some() && gather.is_none() {
        at = cx.repeatable(&cx.spell(coordinate), at)?;
        level = for_comparison(cx, image, &name, &at, level, offset.is_some())?;
    }

    // A reference goes into the coordinate where there is room.
    let mut reference = depth_ref.map(|reference| text(cx, reference)).transpose()?;
    let packed = reference.take_if(|_| gather.is_none() && image.components() < 4);
    let layer = array_index.map(|layer| text(cx, layer)).transpose()?;
    if layer.is_some() || packed.is_some() {
        let size = image.components() + u32::from(packed.is_some());
        let parts: Vec<_> = [at].into_iter().chain(layer).chain(packed).collect();
        at = format!("vec{size}({})", parts.join(", "));
    }
    let offset = offset.map(|offset| constant_offset(cx, offset));
    let (functions, before, after) = match (gather, level) {
        (Some(component), _) => {
            let component = depth_ref.is_none().then(|| (component as u8).to_string());
            (["textureGather", "textureGatherOffset"], vec![], component)
        }
        (_, Level::Auto) => (["texture", "textureOffset"], vec![], None),
        (_, Level::Bias(bias)) => (["texture", "textureOffset"], vec![], Some(bias)),
        (_, Level::Exact(level)) => (["textureLod", "textureLodOffset"], vec![level], None),
        (_, Level::Gradients(x, y)) => (["textureGrad", "textureGradOffset"], vec![x, y], None),
    };
    let function = functions[usize::from(offset.is_some())];
    let rest = reference.iter().chain(&before).chain(&offset).chain(&after);
    let arguments: Vec<&str> = [&name, &at].into_iter().chain(rest).map(String::as_str).collect();
    let only_red = image.class.is_depth() && depth_ref.is_none() && gather.is_none();
    Ok(cx.call(function, &arguments) + if only_red { ".x" } else { "" })
}

/// Spelled out, as a variable would not do.
fn constant_offset(cx: &Scope, offset: Expr) -> String {
    let values = ir::integers(cx.module, cx.expressions, offset);
    let values: Vec<_> = values.iter().map(i32::to_string).collect();
    format!("ivec{}({})", values.len(), values.join(", "))
}

/// The same level, in a form that GLSL's comparisons have for this kind of texture.
fn for_comparison(
    cx: &mut Scope,
    image: Image,
    name: &str,
    at: &str,
    level: Level,
    has_offset: bool,
) -> Outcome<Level> {
    let size = format!("vec2(textureSize({name}, 0))");
    let scaled = |by: &str| Level::Gradients(format!("dFdx({at}){by}"), format!("dFdy({at}){by}"));
    let zero = |ty: &str| Level::Gradients(format!("{ty}(0)"), format!("{ty}(0)"));
    Ok(match (image.dim == ImageDimension::Cube, image.arrayed, level) {
        (false, true, Level::Auto) if has_offset => scaled(""),
        (false, true, Level::Bias(bias)) => {
            scaled(&format!(" * {}", cx.repeatable("float", format!("exp2({bias})"))?))
        }
        (false, true, Level::Exact(level)) if level == "0.0" => zero("vec2"),
        (false, true, Level::Exact(level)) => {
            let step = cx.repeatable("vec2", format!("(exp2({level}) / {size})"))?;
            Level::Gradients(format!("vec2({step}.x, 0)"), format!("vec2(0, {step}.y)"))
        }
        (true, false, Level::Exact(level)) if level == "0.0" => zero("vec3"),
        (true, false, Level::Exact(level)) => {
            let face = cx.call("upright_face", &[at]);
            let face = cx.repeatable("mat3", face)?;
            let step = format!("(2.0 * exp2({level}) * dot({at}, {face}[2]) / {size}.x)");
            let step = cx.repeatable("float", step)?;
            Level::Gradients(format!("{face}[0] * {step}"), format!("{face}[1] * {step}"))
        }
        // This is the one kind that has levels, by an extension, and no gradients.
        (true, true, Level::Gradients(x, y)) => {
            Level::Exact(cx.call("upright_cube_level", &[at, &x, &y, &format!("{size}.x")]))
        }
        (_, _, level) => level,
    })
}
