//! Random statements, functions and programs. Every loop has a counter that ends it.

use super::expressions::{ASSIGNABLE, assignment, effect, mixed, pure, target, test};
use super::machine::{Code, Flow, Memory, Statement, Type, Value, read, store};
use super::scope::{Function, Role, Scope, Variable};

/// A function from a `uint` to a `uvec4`, with its globals and the functions that it calls.
pub struct Program {
    pub name: String,
    pub text: String,
    input: usize,
    body: Statement,
    results: [Value; 4],
    words: usize,
}

impl Program {
    pub fn new(seed: u64) -> Self {
        let scope = &mut Scope::new(seed);
        let input = scope.declare(Type::Uint, Role::Global);
        let mut start = Vec::new();
        for ty in [Type::Uint, Type::Tree, Type::Grid] {
            let value = mixed(scope, ty, &input);
            start.push(discard(assignment(scope.declare(ty, Role::Global).place(), value)));
        }
        let globals = scope.variables.clone();
        let mut text =
            String::from_iter(globals.iter().chain([&scope.ticks]).map(|it| declared(it) + ";\n"));
        for _ in 0..2 {
            text += &function(scope);
        }
        start.push(discard(assignment(scope.ticks.place(), read(input.place()))));
        for ty in [Type::Tree, scope.pick(&Type::ALL), Type::Uint] {
            start.push(declaration(scope, ty));
        }
        (scope.statements_left, scope.calls_left) = (8, 2);
        start.push(block(scope, 2, 3, Within::default()));
        start.push(finish(digest(&scope.variables[globals.len()..])));
        let body = sequence(start);

        let (name, run) = (scope.name("program"), scope.name("run"));
        let results =
            [&globals[..2], &globals[2..3], &globals[3..], std::slice::from_ref(&scope.ticks)]
                .map(digest);
        let texts = results.each_ref().map(|it| it.text.as_str()).join(", ");
        text += &format!("uint {run}() {{\n{}}}\n", body.text);
        text += &format!(
            "uvec4 {name}(uint n) {{ {} = n; uint r = {run}(); return r + uvec4({texts}); }}\n",
            input.name
        );
        Self { name, text, input: input.address, body, results, words: scope.words }
    }

    pub fn run(&self, input: u32) -> [u32; 4] {
        let memory = &mut vec![0; self.words];
        memory[self.input] = input;
        let Flow::Return(result) = self.body.run(memory) else { unreachable!("it returns") };
        self.results.each_ref().map(|part| part.run(memory)[0].wrapping_add(result))
    }
}

fn declared(variable: &Variable) -> String {
    format!("{} {}", variable.ty.name(), variable.name)
}

/// A sum in which every word of these variables has its own odd weight.
fn digest(variables: &[Variable]) -> Value {
    fn words(text: String, ty: Type, all: &mut Vec<String>) {
        for (index, &(member, part)) in ty.parts().iter().enumerate() {
            let step = if member.is_empty() { format!("[{index}]") } else { format!(".{member}") };
            words(text.clone() + &step, part, all);
        }
        all.extend(ty.parts().is_empty().then_some(text));
    }
    let (mut texts, addresses) =
        (Vec::new(), Vec::from_iter(variables.iter().flat_map(Variable::addresses)));
    variables.iter().for_each(|it| words(it.name.clone(), it.ty, &mut texts));
    let weights = || (0..).map(|index: u32| index * 7918 + 1);
    let terms =
        Vec::from_iter(texts.iter().zip(weights()).map(|(text, by)| format!("{by}u * {text}")));
    Code::new(terms.join(" + "), move |memory| {
        let terms = addresses.iter().zip(weights()).map(|(&at, by)| memory[at].wrapping_mul(by));
        vec![terms.fold(0, u32::wrapping_add)]
    })
}

/// Declares a function, and gives its text.
fn function(scope: &mut Scope) -> String {
    let (outer, types) = (scope.variables.len(), [(); 2].map(|()| scope.pick(&Type::ALL)));
    let [given, changed] = [Type::Uint, types[0]].map(|ty| scope.declare(ty, Role::Local));
    let first = pure(scope, types[1], 1);
    let set = scope.declare(types[1], Role::Local);
    let start = discard(assignment(set.place(), first));
    (scope.statements_left, scope.calls_left) = (5, 1);
    let rest = block(scope, 1, 1, Within::default());
    let body = sequence(vec![start, rest, finish(pure(scope, Type::Uint, 1))]);
    scope.variables.truncate(outer);
    let (name, parameters) = (scope.name("f"), [given, changed, set]);
    let [given, changed, set] = parameters.each_ref().map(declared);
    let text = format!("uint {name}({given}, inout {changed}, out {set}) {{\n{}}}\n", body.text);
    scope.functions.push(Function { name, parameters, body });
    text
}

#[derive(Clone, Copy, Default)]
struct Within {
    a_loop: bool,
    a_switch: bool,
}

fn discard(value: Value) -> Statement {
    Code::new(format!("{};\n", value.text), move |memory| {
        value.run(memory);
        Flow::Next
    })
}

fn finish(value: Value) -> Statement {
    Code::new(format!("return {};\n", value.text), move |memory| Flow::Return(value.run(memory)[0]))
}

fn declaration(scope: &mut Scope, ty: Type) -> Statement {
    let (value, variable) = (pure(scope, ty, 1), scope.declare(ty, Role::Local));
    let text = format!("{} = {};\n", declared(&variable), value.text);
    let assign = discard(assignment(variable.place(), value));
    Code::new(text, move |memory| assign.run(memory))
}

fn run_all(statements: &[Statement], memory: &mut Memory) -> Flow {
    let mut flows = statements.iter().map(|statement| statement.run(memory));
    flows.find(|&flow| flow != Flow::Next).unwrap_or(Flow::Next)
}

fn sequence(statements: Vec<Statement>) -> Statement {
    let text = statements.iter().map(|statement| statement.text.as_str()).collect();
    Code::new(text, move |memory| run_all(&statements, memory))
}

fn block(scope: &mut Scope, count: usize, depth: u32, within: Within) -> Statement {
    let outer = scope.variables.len();
    let all = sequence((0..count).map(|_| statement(scope, depth, within)).collect());
    scope.variables.truncate(outer);
    Code::new(format!("{{\n{}}}\n", all.text), move |memory| all.run(memory))
}

fn statement(scope: &mut Scope, depth: u32, within: Within) -> Statement {
    let ty = scope.pick(&Type::ALL);
    scope.statements_left = scope.statements_left.saturating_sub(1);
    let nests = depth > 0 && scope.below(8) < scope.statements_left;
    match if nests { 7 + scope.below(7) } else { scope.below(7) } {
        0 => declaration(scope, ty),
        1 => discard(assignment(target(scope, ty), pure(scope, ty, 1))),
        2 | 3 => discard(effect(scope, 1)),
        4 => {
            let ty = scope.pick(&[Type::Uint, Type::Vector]);
            let ((pattern, work), place) = (scope.pick(&ASSIGNABLE), target(scope, ty));
            let value = pure(scope, ty, 2);
            Code::new(
                format!("{} {}= {};\n", place.text, &pattern[2..3], value.text),
                move |memory| {
                    let (addresses, words) = (place.run(memory), value.run(memory));
                    let new = addresses.iter().zip(words).map(|(&at, word)| work(memory[at], word));
                    store(memory, &addresses, &Vec::from_iter(new));
                    Flow::Next
                },
            )
        }
        5 | 6 => {
            let jump = |text: &str, flow| Code::new(text.into(), move |_| flow);
            let jump = match scope.below(8) {
                0..3 if within.a_loop => jump("continue;\n", Flow::Continue),
                1..7 if within.a_loop || within.a_switch => jump("break;\n", Flow::Break),
                7 => finish(effect(scope, 0)),
                _ => discard(effect(scope, 0)),
            };
            branch(scope, jump, sequence(Vec::new()))
        }
        7 | 8 => {
            let [accept, reject] = [2, 1].map(|count| block(scope, count, depth - 1, within));
            branch(scope, accept, reject)
        }
        9 | 10 => switch(scope, depth - 1, within),
        _ => repeat(scope, depth - 1),
    }
}

fn branch(scope: &mut Scope, accept: Statement, reject: Statement) -> Statement {
    let has_effects = scope.below(2) == 0;
    let (test, word) =
        (test(scope, 1, has_effects), if reject.text.is_empty() { "" } else { "else " });
    Code::new(format!("if {} {}{word}{}", test.text, accept.text, reject.text), move |memory| {
        if test.run(memory) { &accept } else { &reject }.run(memory)
    })
}

fn switch(scope: &mut Scope, depth: u32, within: Within) -> Statement {
    let selector = if scope.below(2) == 0 { effect(scope, 0) } else { pure(scope, Type::Uint, 1) };
    // None is the default.
    let (mut labels, mut left) = (Vec::new(), vec![None, Some(0), Some(1), Some(2), Some(3)]);
    let (mut text, mut bodies) = (format!("switch ({} % 5u) {{\n", selector.text), Vec::new());
    for still_to_come in (0..=scope.below(4)).rev() {
        let label = left.swap_remove(scope.below(left.len()));
        let mut body = Vec::new();
        if still_to_come == 0 || scope.below(5) > 0 {
            let count = 1 + scope.below(2);
            body.push(block(scope, count, depth, Within { a_switch: true, ..within }));
            body.extend(
                (scope.below(2) == 0).then(|| Code::new("break;\n".into(), |_| Flow::Break)),
            );
        }
        let body = sequence(body);
        text += &label.map_or("default: ".into(), |value| format!("case {value}u: "));
        text += &body.text;
        labels.push(label);
        bodies.push(body);
    }
    Code::new(text + "}\n", move |memory| {
        let value = selector.run(memory)[0] % 5;
        let find = |wanted| labels.iter().position(|&label| label == wanted);
        match run_all(&bodies[find(Some(value)).or(find(None)).unwrap_or(labels.len())..], memory) {
            Flow::Break => Flow::Next,
            flow => flow,
        }
    })
}

fn repeat(scope: &mut Scope, depth: u32) -> Statement {
    let (kind, most) = (scope.below(4), 2 + scope.below(2) as u32);
    let counter = scope.declare(Type::Uint, Role::Counter);
    let (test, step) = (test(scope, 0, true), effect(scope, 0));
    let body = block(scope, 2, depth, Within { a_loop: true, a_switch: false });
    scope.variables.pop();
    let (i, at, also) = (&counter.name, counter.address, &test.text);
    let text = match kind {
        0 => format!("for (uint {i} = 0u; {i} < {most}u; {}, {i}++) {}", step.text, body.text),
        1 => {
            format!("uint {i} = 0u; while ({i}++ < {most}u && ({i} == 1u || {also})) {}", body.text)
        }
        2 => format!("uint {i} = 0u; do {}while (++{i} < {most}u && {also});\n", body.text),
        _ => {
            format!("uint {i} = 0u; while (true) {{ if ({i}++ == {most}u) break; {}}}\n", body.text)
        }
    };
    Code::new(format!("{{ {text}}}\n"), move |memory| {
        memory[at] = 0;
        loop {
            let turn = memory[at];
            memory[at] += u32::from(kind % 2 == 1);
            if kind != 2 && turn == most || kind == 1 && turn > 0 && !test.run(memory) {
                return Flow::Next;
            }
            match body.run(memory) {
                Flow::Break => return Flow::Next,
                flow @ Flow::Return(_) => return flow,
                Flow::Next | Flow::Continue => {}
            }
            if kind == 0 {
                step.run(memory);
            }
            memory[at] += u32::from(kind % 2 == 0);
            if kind == 2 && !(memory[at] < most && test.run(memory)) {
                return Flow::Next;
            }
        }
    })
}
