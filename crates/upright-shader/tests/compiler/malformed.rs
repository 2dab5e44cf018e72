//! Damaged input gives a fair error or valid output.

use crate::tools::{self, glslang};
use crate::valid_output::{files, glsl_samples};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use upright_core::ErrorKind;
use upright_shader::{Module, compile};

/// `UPRIGHT_MUTATIONS` raises the number of mutations per sample.
fn mutations() -> u32 {
    std::env::var("UPRIGHT_MUTATIONS").map_or(100, |count| count.parse().unwrap())
}

struct Random(u64);

impl Random {
    fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % count
    }
}

fn mutate(words: &mut Vec<u32>, random: &mut Random) {
    let [at, other] = [(); 2].map(|()| random.below(words.len()));
    match random.below(8) {
        0 => words[at] ^= 1 << random.below(32),
        1 => words[at] = [0, 1, 0xffff, 0x1000_0000, u32::MAX][random.below(5)],
        2 => words[at] = words[other],
        3 => words.swap(at, other),
        4 => _ = words.drain(at..words.len().min(at + (words[at] >> 16).min(20) as usize)),
        5 => words[at] = words[at].wrapping_add(1),
        _ => words[at] = random.below(words[3] as usize % 1000 + 1) as u32,
    }
}

/// Compiles each mutation that `mutated` makes of each file, as the name that it gives.
///
/// Many mutations do no harm, so a compiler that refused too much would fail here too. `judge` says
/// what is wrong with a refusal, if anything is.
fn assert_survives(
    files: Vec<PathBuf>,
    mutated: impl Fn(&Path) -> Mutator,
    judge: impl Fn(&[u8], &str) -> Option<&'static str>,
) {
    let (mut faults, mut seen) = (Vec::new(), HashSet::new());
    for file in files {
        let (mutated, mut accepted) = (mutated(&file), 0);
        for seed in 0..mutations() {
            let (name, bytes) = mutated(&mut Random(seed.into()));
            let fault = match compile(&name, &bytes).map_err(|error| error.to_string()) {
                Ok(Module { mut entry_points, overrides, .. }) => {
                    accepted += 1;
                    entry_points.retain(|entry| seen.insert(entry.clone()));
                    tools::check(&Module { name, entry_points, overrides }).err()
                }
                Err(said) if said.contains("the compiler failed") => Some(said),
                Err(said) => judge(&bytes, &said).map(|wrong| format!("{wrong}: {said}")),
            };
            faults.extend(fault.map(|fault| format!("{} {seed}: {fault:.400}", file.display())));
        }
        if !(mutations() / 10..mutations() * 9 / 10).contains(&accepted) {
            faults.push(format!("{}: {accepted} of {} compiled", file.display(), mutations()));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn is_valid(spirv: &[u8]) -> bool {
    let scratch = tools::Scratch::new();
    let mut validator = std::process::Command::new("spirv-val");
    validator.args(["--target-env", "vulkan1.2"]).arg(scratch.write("a.spv", spirv));
    validator.output().unwrap().status.success()
}

type Mutator = Box<dyn Fn(&mut Random) -> (String, Vec<u8>)>;

#[test]
fn mutated_spirv_is_refused_or_emitted_validly() {
    let judge = |spirv: &[u8], said: &str| {
        (said.contains("malformed") && is_valid(spirv)).then_some("spirv-val accepts it")
    };
    let mutated = |file: &Path| -> Mutator {
        let plain = glslang(file, &["-g0"]);
        let originals = [tools::optimise(&plain), plain];
        Box::new(move |random| {
            let words = originals[random.below(2)].as_chunks().0.iter().copied();
            let mut words = Vec::from_iter(words.map(u32::from_le_bytes));
            mutate(&mut words, random);
            ("a.spv".into(), tools::bytes(&words))
        })
    };
    assert_survives(glsl_samples(), mutated, judge);
}

#[test]
fn typos_are_refused_or_emitted_validly() {
    let judge = |_: &[u8], said: &str| {
        let is_placed = said.lines().count() == 3 && said.ends_with('^');
        let is_of_whole_file =
            ["entry point", "Entry point", "internal WGSL"].iter().any(|it| said.contains(it));
        (!is_placed && !is_of_whole_file).then_some("it shows no place")
    };
    let mutated = |file: &Path| -> Mutator {
        let (name, text) = (file.display().to_string(), std::fs::read_to_string(file).unwrap());
        Box::new(move |random| {
            let mut tokens =
                Vec::from_iter(text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_'));
            tokens = tokens
                .iter()
                .flat_map(|token| <[_; 2]>::from(token.split_at(token.len() - 1)))
                .collect();
            tokens.retain(|token| !token.is_empty());
            let [at, other] = [(); 2].map(|()| random.below(tokens.len()));
            tokens[at] = [tokens[other], ""][random.below(2)];
            (name.clone(), tokens.concat().into())
        })
    };
    assert_survives(files(&tools::sample("")), mutated, judge);
}

#[test]
fn truncated_spirv_is_refused() {
    let whole = glslang(&tools::sample("separate.frag"), &[]);
    compile("a.spv", &whole).unwrap();
    for length in 0..whole.len() {
        assert_eq!(compile("a.spv", &whole[..length]).unwrap_err().kind(), ErrorKind::Shader);
    }
}

#[test]
fn huge_strides_and_offsets_are_refused() {
    let whole = glslang(&tools::sample("mesh.vert"), &[]);
    compile("a.spv", &whole).unwrap();
    let words = Vec::from_iter(whole.as_chunks().0.iter().copied().map(u32::from_le_bytes));
    let (decorate, array_stride, member_decorate, offset) = (4 << 16 | 71, 6, 5 << 16 | 72, 35);
    let stride_at =
        words.windows(3).position(|w| w[0] == decorate && w[2] == array_stride).unwrap() + 3;
    let offset_at =
        words.windows(4).position(|w| w[0] == member_decorate && w[3] == offset).unwrap() + 4;
    for at in [stride_at, offset_at] {
        let mut words = words.clone();
        words[at] = 0x7000_0000;
        assert_eq!(compile("a.spv", &tools::bytes(&words)).unwrap_err().kind(), ErrorKind::Limit);
    }
}
