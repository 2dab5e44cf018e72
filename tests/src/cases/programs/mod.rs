//! Random GLSL programs give what the CPU works out from the same syntax tree.
//!
//! They use only what GLSL defines exactly: integers, and effects in an order that it fixes.
//! `UPRIGHT_PROGRAMS` and `UPRIGHT_PROGRAM_SEED` set how many run, and the first seed.

mod expressions;
mod machine;
mod scope;
mod statements;

use crate::kit::*;
use statements::Program;

cases![random_programs_match_the_cpu];

/// Each program has a column of the target, and runs on the number of each row.
const PROGRAMS_PER_SHADER: u64 = 2;
const ROWS: u32 = 16;

async fn random_programs_match_the_cpu(cx: &mut Context) -> Outcome {
    let setting =
        |name, default| std::env::var(name).map_or(Ok(default), |text| text.trim().parse());
    let (count, first): (u64, _) =
        (setting("UPRIGHT_PROGRAMS", 16)?, setting("UPRIGHT_PROGRAM_SEED", 0)?);
    let width = PROGRAMS_PER_SHADER as u32;
    let target = RenderTarget::sized(width, ROWS).format(Format::Rgba32Uint).build(cx)?;
    for seed in (first..first + count).step_by(PROGRAMS_PER_SHADER as usize) {
        let programs = Vec::from_iter((seed..seed + PROGRAMS_PER_SHADER).map(Program::new));
        let expected = tabulate([width, ROWS], |x, y| programs[x as usize].run(y));
        let source = source(&programs);
        let checked = async {
            let quad = Pipeline::quad(&shader_file("program.frag", &source)?).build(cx)?;
            picture(cx, &target, |draw| draw.quad(&quad)).await?.expect(&expected)
        };
        checked.await.map_err(|stop| stop.during(format!("{source}\nseeds from {seed}")))?;
    }
    Ok(())
}

fn source(programs: &[Program]) -> String {
    let call = |(x, program): (usize, &Program)| {
        format!("    if (at.x == {x}u) o = {}(at.y);\n", program.name)
    };
    format!(
        "#version 450\n{}\n{}layout(location = 0) out uvec4 o;\nvoid main() {{\n    \
         uvec2 at = uvec2(gl_FragCoord.xy);\n{}}}\n",
        machine::STRUCTS,
        String::from_iter(programs.iter().map(|program| program.text.as_str())),
        String::from_iter(programs.iter().enumerate().map(call)),
    )
}
