//! Prints the structs of all shaders as the file that upright's `include_structs!` reads.
//!
//! A struct is defined in the first module that has it, and the others re-export it. The file
//! reaches upright as `__upright`, which that macro declares.

use super::model::{Struct, Structs, Type};
use super::names::{documentation, identifier, type_name, unused};
use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::sync::Arc;

const ALLOWED: &str = "#[allow(dead_code, non_camel_case_types, non_snake_case, unreachable_pub, \
    unused_imports, clippy::all, clippy::pedantic)]";

/// `shaders` are by the name that `include_shader!` takes.
pub fn write(shaders: &BTreeMap<String, Structs>) -> String {
    let mut in_blocks = Vec::new();
    for (_, ty) in shaders.values().flat_map(|structs| &structs.blocks) {
        ty.held().inspect(|held| each_struct(held, &mut |it| in_blocks.push(it.clone())));
    }
    let (mut root, mut defined) = (Module::default(), Vec::new());
    for (path, (file, structs)) in module_paths(shaders).iter().zip(shaders) {
        let module =
            path.iter().fold(&mut root, |it, name| it.inner.entry(name.clone()).or_default());
        let mut scope = Scope {
            path,
            defined: &mut defined,
            named: Vec::new(),
            taken: HashSet::new(),
            text: String::new(),
        };
        scope.add_all(structs, &in_blocks);
        module.about = format!("The structs of the shader {file}.");
        for name in &structs.left_out {
            _ = write!(
                module.about,
                "\n\n{name} is left out, since its parts overlap or nest as Rust's cannot."
            );
        }
        module.items = scope.text;
    }
    let mut text = String::new();
    root.print_inner(&mut text);
    text
}

/// Outer ones first.
fn each_struct(outer: &Arc<Struct>, visit: &mut dyn FnMut(&Arc<Struct>)) {
    visit(outer);
    outer.fields.iter().filter_map(|field| field.ty.held()).for_each(|it| each_struct(it, visit));
}

/// A file's name without its extension, unless another's would be the same.
fn module_paths(shaders: &BTreeMap<String, Structs>) -> Vec<Vec<String>> {
    let path = |name: &str| {
        let parts = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
        Vec::from_iter(parts.map(identifier))
    };
    let short = |file: &str| {
        let file = file.strip_suffix(".glsl").unwrap_or(file);
        path(file.rsplit_once('.').map_or(file, |(stem, _)| stem))
    };
    let shorts = Vec::from_iter(shaders.keys().map(|file| short(&file.to_lowercase())));
    let mut paths = Vec::<Vec<String>>::new();
    for (file, own) in shaders.keys().zip(&shorts) {
        let is_alone = shorts.iter().filter(|other| *other == own).count() == 1;
        let mut path = if is_alone { own.clone() } else { path(&file.to_lowercase()) };
        let last = path.pop().unwrap_or_default();
        let is_taken = |name: &str| {
            paths.iter().any(|it| it.split_last().is_some_and(|it| it.0 == name && it.1 == path))
        };
        path.push(unused(last, is_taken));
        paths.push(path);
    }
    paths
}

#[derive(Default)]
struct Module {
    about: String,
    items: String,
    inner: BTreeMap<String, Module>,
}

impl Module {
    fn print_inner(&self, text: &mut String) {
        for (name, module) in &self.inner {
            let Self { about, items, .. } = module;
            let about =
                documentation(if about.is_empty() { "A folder of shaders." } else { about });
            _ = write!(
                text,
                "{about}\n{ALLOWED}\npub mod {name} {{\nuse super::__upright;\n\n{items}"
            );
            module.print_inner(text);
            text.push_str("}\n\n");
        }
    }
}

/// The items of one shader's module.
struct Scope<'a> {
    path: &'a [String],
    /// Each struct of any module so far, with its path.
    defined: &'a mut Vec<(Arc<Struct>, String)>,
    named: Vec<(Arc<Struct>, String)>,
    taken: HashSet<String>,
    text: String,
}

impl Scope<'_> {
    fn add_all(&mut self, structs: &Structs, in_blocks: &[Arc<Struct>]) {
        for (block, ty) in &structs.blocks {
            ty.held().inspect(|held| each_struct(held, &mut |it| self.name(it, block)));
        }
        for (entry, packed) in &structs.vertices {
            // A buffer that one shader writes is drawn from by another, so they must agree.
            let inputs = |it: &Struct| {
                Vec::from_iter(it.attributes.iter().map(|it| (it.location, it.format)))
            };
            let is_same =
                |it: &&Arc<Struct>| it.name == packed.name && inputs(it) == inputs(packed);
            self.name(in_blocks.iter().find(is_same).unwrap_or(packed), entry);
        }
        for (inner, name) in self.named.clone() {
            self.declare(&inner, &name);
        }
        let mut aliases = Vec::new();
        for alias @ (name, ty) in &structs.blocks {
            if !matches!(ty, Type::Struct(_)) && !aliases.contains(&alias) {
                aliases.push(alias);
                let about = documentation(&format!("{} bytes.", ty.size()));
                let (name, ty) = (self.take(type_name(name)), self.spell(ty));
                _ = writeln!(self.text, "{about}\npub type {name} = {ty};\n");
            }
        }
    }

    fn take(&mut self, name: String) -> String {
        let name = unused(name, |name| self.taken.contains(name));
        self.taken.insert(name.clone());
        name
    }

    /// `place` is the block or entry point that has it.
    fn name(&mut self, inner: &Arc<Struct>, place: &str) {
        if self.named.iter().all(|(other, _)| other != inner) {
            let name = match type_name(&inner.name) {
                _ if inner.name.is_empty() => type_name(place),
                name if self.taken.contains(&name) => type_name(&format!("{name} in {place}")),
                name => name,
            };
            let name = self.take(name);
            self.named.push((inner.clone(), name));
        }
    }

    fn declare(&mut self, inner: &Arc<Struct>, name: &str) {
        if let Some((_, path)) = self.defined.iter().find(|(other, _)| other == inner) {
            let up = "super::".repeat(self.path.len());
            _ = writeln!(self.text, "pub use {up}{path} as {name};\n");
            return;
        }
        self.defined.push((inner.clone(), format!("{}::{name}", self.path.join("::"))));
        let about = documentation(&format!("{}\n\n{} bytes.", inner.comment.0, inner.size));
        let mut text = format!("__upright::__plain_struct! {{\n{about}\npub struct {name} {{\n");
        let mut taken = HashSet::new();
        for field in &inner.fields {
            let name = unused(identifier(&field.name), |name| taken.contains(name));
            let about = documentation(&format!("{}\n\nAt byte {}.", field.comment.0, field.offset));
            _ = writeln!(text, "    {about}\n    pub {name}: {},", self.spell(&field.ty));
            taken.insert(name);
        }
        _ = writeln!(self.text, "{text}}}\n}}\n");
        if !inner.attributes.is_empty() {
            self.declare_layouts(inner, name);
        }
    }

    fn declare_layouts(&mut self, inner: &Struct, name: &str) {
        let (mut attributes, stride) = (String::new(), inner.size);
        for upright_core::VertexAttribute { location, format, offset } in &inner.attributes {
            _ = write!(
                attributes,
                "\n            __upright::VertexAttribute {{ location: {location}, format: \
                 __upright::VertexFormat::{format:?}, offset: {offset} }},"
            );
        }
        _ = writeln!(
            self.text,
            "impl {name} {{
    /// For `PipelineBuilder::vertex_layout`: a buffer with one of these for each vertex.
    pub fn per_vertex() -> __upright::VertexLayout {{
        let attributes = ::std::vec![{attributes}
        ];
        __upright::VertexLayout {{ stride: {stride}, per_instance: false, attributes }}
    }}

    /// For `PipelineBuilder::vertex_layout`: a buffer with one of these for each instance.
    pub fn per_instance() -> __upright::VertexLayout {{
        __upright::VertexLayout {{ per_instance: true, ..Self::per_vertex() }}
    }}
}}
"
        );
    }

    fn spell(&self, ty: &Type) -> String {
        match ty {
            Type::Number(name, _) => (*name).into(),
            Type::Array(element, count) => format!("[{}; {count}]", self.spell(element)),
            Type::Matrix { columns, rows, stride, row_major } => {
                let name = if *row_major { "RowMajor" } else { "Matrix" };
                format!("__upright::data::{name}<{columns}, {rows}, {stride}>")
            }
            Type::Padded(value, bytes) => {
                format!("__upright::data::Padded<{}, {bytes}>", self.spell(value))
            }
            Type::Struct(inner) => {
                let named = self.named.iter().find(|(other, _)| other == inner);
                named.expect("each struct of a block has been named").1.clone()
            }
        }
    }
}
