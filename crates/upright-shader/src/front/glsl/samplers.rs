//! Combined samplers, which naga lacks: `sampler2D s` is declared as a texture, and paired with a
//! placeholder sampler where a built-in reads it.

use super::tokens::{Token, closing, made, split};
use crate::fault::{Outcome, refuse};
use crate::ir::{self, Builder, Expr, Global, Pass};
use crate::limits::Budget;
use crate::lower::PLACEHOLDER_SAMPLERS;
use naga::{Expression, Module, SampleLevel, Scalar, Span, VectorSize};
use std::collections::{HashMap, HashSet};

/// naga gives a texture one type, compared or not. One that is read both ways is parsed as two.
const TWIN: &str = "upright_compared_";

/// The texture type of a combined type.
fn texture_of(word: &str) -> Option<String> {
    let (prefix, shape) = word.split_once("sampler")?;
    let shape = shape.strip_suffix("Shadow").unwrap_or(shape);
    let plain = shape.strip_suffix("Array").unwrap_or(shape);
    (matches!(prefix, "" | "i" | "u") && matches!(plain, "1D" | "2D" | "2DMS" | "3D" | "Cube"))
        .then(|| format!("{prefix}texture{shape}"))
}

pub fn rewrite(items: &mut Vec<Vec<Token>>) -> Outcome {
    refuse_arrays(items)?;
    if items.iter().flatten().any(|token| token.text.contains("2DArray")) {
        items.iter_mut().for_each(hide_coordinates);
    }
    mark_comparing(items);
    add_twins(items);
    let mut globals = HashMap::new();
    for item in items.iter_mut() {
        let is_uniform = item.iter().any(|token| token == "uniform");
        let (mut parameters, mut new) = (HashMap::new(), Vec::new());
        for (at, token) in item.iter().enumerate() {
            let next = |ahead: usize| item.get(at + ahead).map_or("", |token| &token.text);
            let combined = parameters.get(&token.text).or(globals.get(&token.text));
            let is_read = at > 1
                && item[at - 1] == *"("
                && reads_texture(&item[at - 2].text)
                && matches!(next(1), "," | ")");
            if let Some(texture) = texture_of(&token.text).filter(|_| next(1) != "(") {
                let names = if is_uniform { &mut globals } else { &mut parameters };
                names.insert(next(1).to_owned(), token.text.clone());
                new.extend(made(&texture, token.span));
            } else if let Some(combined) = combined.filter(|_| is_read) {
                let sampler = PLACEHOLDER_SAMPLERS[usize::from(combined.ends_with("Shadow"))];
                new.extend(made(&format!("{combined} ( {} , {sampler} )", token.text), token.span));
            } else {
                new.push(token.clone());
            }
        }
        *item = new;
    }
    let [plain, comparing] = PLACEHOLDER_SAMPLERS;
    let placeholders = format!(
        "layout ( set = 8 , binding = 0 ) uniform sampler {plain} ; \
         layout ( set = 8 , binding = 1 ) uniform samplerShadow {comparing} ;"
    );
    items.insert(0, made(&placeholders, Span::UNDEFINED).collect());
    items.iter_mut().for_each(unpair_gathers);
    Ok(())
}

fn reads_texture(function: &str) -> bool {
    const ENDINGS: [&str; 7] = ["Offset", "Lod", "Grad", "Proj", "Gather", "Size", "QueryLevels"];
    let stem =
        ENDINGS.iter().fold(function, |stem, ending| stem.strip_suffix(ending).unwrap_or(stem));
    matches!(stem, "texture" | "texelFetch")
}

/// naga truncates a constant layer before it can be rounded, so coordinates go through a function.
fn hide_coordinates(item: &mut Vec<Token>) {
    let (mut starts, mut ends) = (HashSet::new(), HashSet::new());
    for (at, name) in item.iter().enumerate() {
        let samples = reads_texture(&name.text)
            && !["texel", "Size", "Query", "Gather"].iter().any(|word| name.text.contains(word));
        if samples && item.get(at + 1).is_some_and(|next| next == "(") {
            let mut arguments = split(&item[at + 2..closing(item, at + 1)], ",").map(<[_]>::len);
            if let (Some(texture), Some(coordinate @ 1..)) = (arguments.next(), arguments.next()) {
                starts.insert(at + 3 + texture);
                ends.insert(at + 2 + texture + coordinate);
            }
        }
    }
    for (at, token) in std::mem::take(item).into_iter().enumerate() {
        let span = token.span;
        item.extend(made(if starts.contains(&at) { "upright_unfolded (" } else { "" }, span));
        item.push(token);
        item.extend(made(if ends.contains(&at) { ")" } else { "" }, span));
    }
}

/// Gathers are functions of ours, which take the texture and the sampler apart.
fn unpair_gathers(item: &mut Vec<Token>) {
    let mut dropped = HashSet::new();
    for at in 0..item.len().saturating_sub(3) {
        if item[at].text.starts_with("textureGather")
            && texture_of(&item[at + 2].text).is_some()
            && item[at + 3] == *"("
        {
            dropped.extend([at + 2, at + 3, closing(item, at + 3)]);
            let shadow = if item[at + 2].text.ends_with("Shadow") { "Shadow" } else { "" };
            item[at].text += shadow;
        }
    }
    let mut indices = 0..;
    item.retain(|_| indices.next().is_some_and(|at| !dropped.contains(&at)));
}

fn refuse_arrays(items: &[Vec<Token>]) -> Outcome {
    for three in items.iter().flat_map(|item| item.windows(3)) {
        let word = three[0].text.replacen("texture", "sampler", 1).replacen("image", "sampler", 1);
        let is_handle =
            texture_of(&word).is_some() || matches!(&*three[0].text, "sampler" | "samplerShadow");
        if is_handle && (three[1] == *"[" || three[2] == *"[") {
            refuse!(
                three[0].span,
                "arrays of samplers or textures are not supported; use an array texture or one \
                 binding each"
            );
        }
    }
    Ok(())
}

/// Whether the tokens start like `sampler2DShadow(`.
fn is_comparison(tokens: &[Token]) -> bool {
    tokens[0].text.ends_with("Shadow") && texture_of(&tokens[0].text).is_some() && tokens[1] == *"("
}

/// GLSL lets a plain `sampler` compare, but naga does not.
fn mark_comparing(items: &mut [Vec<Token>]) {
    let windows = items.iter().flat_map(|item| item.windows(5));
    let comparing: HashSet<_> =
        windows.filter(|five| is_comparison(five)).map(|five| five[4].text.clone()).collect();
    for item in items {
        for at in 1..item.len() {
            if item[at - 1] == *"sampler" && comparing.contains(&item[at].text) {
                item[at - 1].text += "Shadow";
            }
        }
    }
}

fn add_twins(items: &mut [Vec<Token>]) {
    let windows = items.iter().flat_map(|item| item.windows(3));
    let compared: HashSet<_> =
        windows.filter(|three| is_comparison(three)).map(|three| three[2].text.clone()).collect();
    let mut twinned = HashSet::new();
    for item in items {
        if let [.., uniform, _, name, _] = &item[..]
            && uniform == "uniform"
            && compared.contains(&name.text)
        {
            twinned.insert(name.text.clone());
            let name = 2 * item.len() - 2;
            item.extend_from_within(..);
            item[name].text.insert_str(0, TWIN);
        }
        let header = item.iter().position(|token| token == "{").unwrap_or(0);
        let parameters: HashSet<_> =
            item[..header].iter().map(|token| token.text.clone()).collect();
        for at in 2..item.len() {
            if is_comparison(&item[at - 2..=at])
                && twinned.contains(&item[at].text)
                && !parameters.contains(&item[at].text)
            {
                item[at].text.insert_str(0, TWIN);
            }
        }
    }
}

/// Makes each texture that has a twin a depth texture, and has it take the twin's place.
pub fn merge_twins(module: &mut Module, budget: &Budget) -> Outcome {
    let named = module
        .global_variables
        .iter()
        .filter_map(|(handle, global)| Some((global.name.clone()?, handle)));
    let named: HashMap<_, _> = named.collect();
    let twins = named
        .iter()
        .filter_map(|(name, &twin)| Some((twin, *named.get(name.strip_prefix(TWIN)?)?)));
    let mut pass = MergeTwins { originals: twins.collect(), retyped: HashSet::new() };
    for (&twin, &original) in &pass.originals {
        let depth = module.global_variables[twin].ty;
        if std::mem::replace(&mut module.global_variables[original].ty, depth) != depth {
            pass.retyped.insert(original);
        }
    }
    ir::rewrite_all(module, budget, &mut pass)
}

struct MergeTwins {
    originals: HashMap<Global, Global>,
    retyped: HashSet<Global>,
}

impl Pass for MergeTwins {
    fn expression(&mut self, to: &mut Builder, mut expression: Expression) -> Outcome<Expr> {
        let is_retyped =
            |image| to.as_global(image).is_some_and(|image| self.retyped.contains(&image));
        match &mut expression {
            Expression::GlobalVariable(global) => {
                *global = *self.originals.get(global).unwrap_or(global)
            }
            Expression::ImageSample { image, level, gather: None, depth_ref: None, .. }
                if is_retyped(*image) =>
            {
                if let SampleLevel::Exact(level) = level {
                    *level = to.convert(*level, Scalar::I32);
                }
                let value = to.add(expression);
                expression = Expression::Splat { size: VectorSize::Quad, value };
            }
            Expression::ImageLoad { image, .. } if is_retyped(*image) => {
                let value = to.add(expression);
                expression = Expression::Splat { size: VectorSize::Quad, value };
            }
            _ => {}
        }
        Ok(to.add(expression))
    }
}
