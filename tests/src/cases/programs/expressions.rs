//! Random expressions. An operator has effects in at most one operand, unless GLSL orders them.

use super::machine::{Code, Flow, Place, Test, Type, Value, read, store};
use super::scope::{Role, Scope, Variable};

/// An operator or function on words, with `A` and `B` for its operands.
pub type Operator = (&'static str, fn(u32, u32) -> u32);

pub const ASSIGNABLE: [Operator; 5] = [
    ("A + B", u32::wrapping_add),
    ("A - B", u32::wrapping_sub),
    ("A * B", u32::wrapping_mul),
    ("A ^ B", |a, b| a ^ b),
    ("A | B", |a, b| a | b),
];

/// These take vectors too.
const OTHERS: [Operator; 7] = [
    ("A / (B | 1u)", |a, b| a / (b | 1)),
    ("A % (B | 1u)", |a, b| a % (b | 1)),
    ("A << (B & 31u)", |a, b| a << (b & 31)),
    ("A >> (B & 31u)", |a, b| a >> (b & 31)),
    ("-A & ~B", |a, b| a.wrapping_neg() & !b),
    ("min(A, B)", u32::min),
    ("max(A, B)", u32::max),
];

const SIGNED: [Operator; 4] = [
    ("uint(int(A) >> (B & 31u))", |a, b| (a as i32 >> (b & 31)) as u32),
    ("uint(int(A) / int(B % 99u + 1u))", |a, b| (a as i32 / (b % 99 + 1) as i32) as u32),
    ("uint(max(int(A), int(B)))", |a, b| (a as i32).max(b as i32) as u32),
    ("uint(bitCount(A) - abs(int(B) >> 1))", |a, b| {
        a.count_ones().wrapping_sub((b as i32 >> 1).unsigned_abs())
    }),
];

fn apply((pattern, work): Operator, left: Value, right: Value) -> Value {
    let text = format!(
        "({})",
        pattern.replace('A', "@").replace('B', &right.text).replace('@', &left.text)
    );
    Code::new(text, move |memory| {
        let (left, right) = (left.run(memory), right.run(memory));
        left.iter().zip(right.iter().cycle()).map(|(&a, &b)| work(a, b)).collect()
    })
}

fn literal(scope: &mut Scope) -> Value {
    let wide = scope.below(1 << 31) as u32 * 2 + 1;
    word(scope.pick(&[0, 1, 2, 3, 7, 0x8000_0000, u32::MAX, wide, wide, wide]))
}

fn word(word: u32) -> Value {
    Code::new(format!("{word}u"), move |_| vec![word])
}

fn choice(test: Test, first: Value, second: Value) -> Value {
    let text = format!("({} ? {} : {})", test.text, first.text, second.text);
    Code::new(text, move |memory| if test.run(memory) { &first } else { &second }.run(memory))
}

/// A part of a variable. With `ticks`, its first index may have an effect.
pub fn part(scope: &mut Scope, of: &Variable, wanted: Type, depth: u32, mut ticks: bool) -> Place {
    let (mut place, mut ty) = (of.place(), of.ty);
    while ty != wanted {
        let (parts, whole) = (ty.parts(), place);
        let ways = Vec::from_iter((0..parts.len()).filter(|&at| parts[at].1.holds(wanted)));
        let at = scope.pick(&ways);
        let (words, before) =
            (parts[at].1.words(), parts[..at].iter().map(|it| it.1.words()).sum());
        let index = match scope.below(3) {
            _ if !parts[at].0.is_empty() => None,
            0 | 1 if std::mem::take(&mut ticks) => Some(increment(scope.ticks.place(), true)),
            0 | 1 if depth > 0 => Some(pure(scope, Type::Uint, depth - 1)),
            _ => None,
        };
        let step = match (&index, parts[at].0) {
            (Some(index), _) => format!("[{} % {}u]", index.text, parts.len()),
            (None, "") if ty == Type::Vector => format!(".{}", &"xyz"[at..=at]),
            (None, "") => format!("[{at}]"),
            (None, member) => format!(".{member}"),
        };
        place = Code::new(whole.text.clone() + &step, move |memory| {
            let addresses = whole.run(memory);
            let chosen = index.as_ref().map(|it| it.run(memory)[0] as usize % parts.len() * words);
            addresses[chosen.unwrap_or(before)..][..words].into()
        });
        ty = parts[at].1;
    }
    if ty != Type::Vector || scope.below(2) == 0 {
        return place;
    }
    let (letters, order) =
        scope.pick(&[("zxy", [2, 0, 1]), ("yxz", [1, 0, 2]), ("bgr", [2, 1, 0])]);
    Code::new(format!("{}.{letters}", place.text), move |memory| {
        let addresses = place.run(memory);
        order.map(|at| addresses[at]).into()
    })
}

/// Somewhere to write a value of this type. The globals hold every type.
pub fn target(scope: &mut Scope, ty: Type) -> Place {
    let variable = scope.holder(ty, |it| it.role != Role::Counter).expect("a global");
    let ticks = scope.below(3) == 0;
    part(scope, &variable, ty, 1, ticks)
}

fn increment(place: Place, is_after: bool) -> Value {
    let text = if is_after { format!("({}++)", place.text) } else { format!("(--{})", place.text) };
    Code::new(text, move |memory| {
        let at = place.run(memory)[0];
        let old = memory[at];
        memory[at] = if is_after { old.wrapping_add(1) } else { old.wrapping_sub(1) };
        vec![if is_after { old } else { memory[at] }]
    })
}

pub fn assignment(place: Place, value: Value) -> Value {
    Code::new(format!("({} = {})", place.text, value.text), move |memory| {
        let (addresses, words) = (place.run(memory), value.run(memory));
        store(memory, &addresses, &words);
        words
    })
}

/// An expression without effects.
pub fn pure(scope: &mut Scope, ty: Type, depth: u32) -> Value {
    let (deeper, kind) =
        (depth.saturating_sub(1), if depth == 0 { scope.below(5) } else { 3 + scope.below(7) });
    if let Some(variable) = scope.holder(ty, |_| (1..=4).contains(&kind)) {
        return read(part(scope, &variable, ty, depth, false));
    }
    match (kind, ty) {
        (5, _) => {
            let test = test(scope, deeper, false);
            choice(test, pure(scope, ty, deeper), pure(scope, ty, deeper))
        }
        (6, Type::Uint) => {
            apply(scope.pick(&SIGNED), pure(scope, ty, deeper), pure(scope, ty, deeper))
        }
        (7.., Type::Uint | Type::Vector) => {
            let operator = scope.pick(&[&ASSIGNABLE[..], &ASSIGNABLE[..4], &OTHERS].concat());
            let right = scope.pick(&[ty, Type::Uint]);
            apply(operator, pure(scope, ty, deeper), pure(scope, right, deeper))
        }
        (_, Type::Uint) => literal(scope),
        _ => construct(ty, ty.parts().iter().map(|part| pure(scope, part.1, deeper)).collect()),
    }
}

fn construct(ty: Type, parts: Vec<Value>) -> Value {
    let texts = Vec::from_iter(parts.iter().map(|part| part.text.as_str())).join(", ");
    Code::new(format!("{}({texts})", ty.name()), move |memory| {
        parts.iter().flat_map(|part| part.run(memory)).collect()
    })
}

/// A value whose words all differ, and follow the input.
pub fn mixed(scope: &mut Scope, ty: Type, input: &Variable) -> Value {
    if ty != Type::Uint {
        return construct(ty, ty.parts().iter().map(|part| mixed(scope, part.1, input)).collect());
    }
    apply(ASSIGNABLE[3], read(input.place()), word(scope.below(1 << 31) as u32))
}

pub fn test(scope: &mut Scope, depth: u32, has_effects: bool) -> Test {
    let deeper = depth.saturating_sub(1);
    match scope.below(if depth == 0 { 4 } else { 8 }) {
        0..3 => {
            let value = if has_effects {
                effect(scope, deeper)
            } else {
                pure(scope, Type::Uint, depth.min(1))
            };
            let bit = scope.below(3);
            Code::new(format!("(({} & {}u) != 0u)", value.text, 1 << bit), move |memory| {
                value.run(memory)[0] >> bit & 1 != 0
            })
        }
        3 => {
            let [left, right] = [(); 2].map(|()| pure(scope, Type::Uint, 0));
            Code::new(format!("(int({}) < int({}))", left.text, right.text), move |memory| {
                (left.run(memory)[0] as i32) < right.run(memory)[0] as i32
            })
        }
        4 => {
            let ty = scope.pick(&Type::ALL);
            let [left, other] = [(); 2].map(|()| pure(scope, ty, 0));
            let right = choice(test(scope, 0, false), left.clone(), other);
            Code::new(format!("({} == {})", left.text, right.text), move |memory| {
                left.run(memory) == right.run(memory)
            })
        }
        kind => {
            let [left, right] = [(); 2].map(|()| test(scope, deeper, has_effects));
            let text =
                format!("({} {}{})", left.text, ["&& ", "|| ", "|| !"][kind - 5], right.text);
            Code::new(text, move |memory| match kind {
                5 => left.run(memory) && right.run(memory),
                _ => left.run(memory) || right.run(memory) == (kind == 6),
            })
        }
    }
}

/// A `uint` with effects.
pub fn effect(scope: &mut Scope, depth: u32) -> Value {
    let deeper = depth.saturating_sub(1);
    match scope.below(if depth == 0 { 4 } else { 8 }) {
        0 | 1 => call(scope).unwrap_or_else(|| increment(target(scope, Type::Uint), true)),
        2 => increment(target(scope, Type::Uint), false),
        3 => assignment(target(scope, Type::Uint), pure(scope, Type::Uint, 1)),
        4 => assignment(target(scope, Type::Uint), effect(scope, deeper)),
        5 => choice(test(scope, deeper, true), effect(scope, deeper), effect(scope, deeper)),
        6 => apply(scope.pick(&ASSIGNABLE), effect(scope, deeper), literal(scope)),
        _ => {
            let (first, second) = (effect(scope, deeper), pure(scope, Type::Uint, 1));
            Code::new(format!("({}, {})", first.text, second.text), move |memory| {
                first.run(memory);
                second.run(memory)
            })
        }
    }
}

/// The two arguments that are written are different locals, so the order of that does not matter.
fn call(scope: &mut Scope) -> Option<Value> {
    let index = scope.below(2);
    let function = scope.functions.get(index).cloned()?;
    let [given, changed, set] = function.parameters;
    let first = scope.holder(changed.ty, |it| it.role == Role::Local)?;
    let second = scope.holder(set.ty, |it| it.role == Role::Local && it.name != first.name)?;
    scope.calls_left = scope.calls_left.checked_sub(1)?;
    let value = pure(scope, Type::Uint, 1);
    let places = [part(scope, &first, changed.ty, 0, true), part(scope, &second, set.ty, 0, true)];
    let text = format!("{}({}, {}, {})", function.name, value.text, places[0].text, places[1].text);
    Some(Code::new(text, move |memory| {
        let value = value.run(memory);
        let places = places.each_ref().map(|place| place.run(memory));
        let before = Vec::from_iter(places[0].iter().map(|&at| memory[at]));
        store(memory, &given.addresses(), &value);
        store(memory, &changed.addresses(), &before);
        let Flow::Return(result) = function.body.run(memory) else { unreachable!("it returns") };
        for (place, parameter) in places.iter().zip([&changed, &set]) {
            let after = read(parameter.place()).run(memory);
            store(memory, place, &after);
        }
        vec![result]
    }))
}
