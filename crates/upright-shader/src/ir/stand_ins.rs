//! Says in valid IR what naga has no words for, so that its validation and compaction still work.
//! Both backends know these forms.
//!
//! - A [`Word`] is a private variable in a group of its own, with the word's id as its binding.
//! - An array whose length is a word has its default's length, and the id in its type's name.
//! - An atomic on a texel that has a result is an `ImageAtomic`, which only names the texel, and
//!   then the real operation on a storage variable in another such group.

use super::builder::Builder;
use super::module::{Expr, Global, add_global, add_type};
use naga::{
    AddressSpace, Arena, AtomicFunction, Expression, GlobalVariable, Module, PredeclaredType,
    ResourceBinding, Scalar, ScalarKind, Statement, StorageAccess, Type, TypeInner,
};
use upright_core::MAX_GROUPS;
use upright_core::shader::Word;

/// The groups that no user's shader has, and that reach no backend.
pub const SPILL_GROUP: u32 = MAX_GROUPS as u32;
pub const TWIN_GROUP: u32 = SPILL_GROUP + 1;
pub const WORD_GROUP: u32 = SPILL_GROUP + 2;
pub const TEXEL_GROUP: u32 = SPILL_GROUP + 3;

/// No source language can spell this, so it starts the names that mean something here.
pub const MARK: char = '\0';

pub fn is_stand_in(global: &GlobalVariable) -> bool {
    global.name.as_deref().is_some_and(|name| name.chars().eq([MARK]))
}

fn stand_in(
    to: &mut Builder,
    binding: ResourceBinding,
    space: AddressSpace,
    ty: TypeInner,
) -> Expr {
    let known = to
        .module
        .global_variables
        .iter()
        .rfind(|(_, global)| is_stand_in(global) && global.binding == Some(binding));
    let global: Global = known.map(|(handle, _)| handle).unwrap_or_else(|| {
        let ty = add_type(to.module, ty);
        let global = add_global(to.module, space, Some(binding), ty);
        to.module.global_variables[global].name = Some(MARK.into());
        global
    });
    to.global(global)
}

/// The value of a word, as a `u32`.
pub fn word(to: &mut Builder, word: Word) -> Expr {
    let binding = ResourceBinding { group: WORD_GROUP, binding: word.id() };
    let pointer = stand_in(to, binding, AddressSpace::Private, TypeInner::Scalar(Scalar::U32));
    to.load(pointer)
}

pub fn word_of(global: &GlobalVariable) -> Option<Word> {
    let binding = global.binding.filter(|at| is_stand_in(global) && at.group == WORD_GROUP);
    binding.and_then(|at| Word::with_id(at.binding))
}

/// The name of an array type whose length is this word.
pub fn length_name(word: Word) -> String {
    format!("{MARK}{}", word.id())
}

pub fn length_word(ty: &Type) -> Option<Word> {
    ty.name.as_deref()?.strip_prefix(MARK)?.parse().ok().and_then(Word::with_id)
}

/// Any atomic on a texel. Its result is what `Statement::Atomic` gives.
pub fn image_atomic(
    to: &mut Builder,
    image: Expr,
    coordinate: Expr,
    array_index: Option<Expr>,
    fun: AtomicFunction,
    value: Expr,
) -> Expr {
    let is_signed = to.ty(value).scalar_kind() == Some(ScalarKind::Sint);
    let scalar = if is_signed { Scalar::I32 } else { Scalar::U32 };
    let binding = ResourceBinding { group: TEXEL_GROUP, binding: is_signed.into() };
    let space = AddressSpace::Storage { access: StorageAccess::LOAD | StorageAccess::STORE };
    let pointer = stand_in(to, binding, space, TypeInner::Atomic(scalar));
    let comparison = matches!(fun, AtomicFunction::Exchange { compare: Some(_) });
    let ty = match comparison {
        true => to
            .module
            .generate_predeclared_type(PredeclaredType::AtomicCompareExchangeWeakResult(scalar)),
        false => add_type(to.module, TypeInner::Scalar(scalar)),
    };
    let result = to.declare(Expression::AtomicResult { ty, comparison });
    to.push(Statement::ImageAtomic {
        image,
        coordinate,
        array_index,
        fun: AtomicFunction::Add,
        value,
    });
    to.push(Statement::Atomic { pointer, fun, value, result: Some(result) });
    result
}

/// Whether this is the second statement of an [`image_atomic`].
pub fn is_texel_atomic(
    module: &Module,
    expressions: &Arena<Expression>,
    statement: &Statement,
) -> bool {
    let &Statement::Atomic { pointer, .. } = statement else { return false };
    matches!(expressions[pointer], Expression::GlobalVariable(it) if is_stand_in(&module.global_variables[it]))
}
