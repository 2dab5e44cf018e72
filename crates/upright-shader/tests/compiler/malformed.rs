//! Damaged input gives an error or valid output.

use crate::tools::{self, glslang};
use crate::valid_output::glsl_samples;
use upright_core::ErrorKind;
use upright_shader::compile;

/// `UPRIGHT_MUTATIONS` raises the number of mutations per sample.
fn mutations() -> u32 {
    std::env::var("UPRIGHT_MUTATIONS").map_or(150, |count| count.parse().unwrap())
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

#[test]
fn mutated_spirv_is_refused_or_emitted_validly() {
    let (mut faults, mut seen) = (Vec::new(), std::collections::HashSet::new());
    for file in glsl_samples() {
        let plain = glslang(&file, &["-g0"]);
        let originals = [tools::optimise(&plain), plain];
        for seed in 0..mutations() {
            let words =
                originals[seed as usize % 2].as_chunks().0.iter().copied().map(u32::from_le_bytes);
            let (mut words, mut random) = (Vec::from_iter(words), Random(seed.into()));
            mutate(&mut words, &mut random);
            let fault = match compile("a.spv", &tools::bytes(&words)) {
                Ok(module) if seen.insert(module.clone()) => tools::check(&module).err(),
                Ok(_) => None,
                Err(error) => {
                    Some(error.to_string()).filter(|said| said.contains("the compiler failed"))
                }
            };
            faults.extend(fault.map(|fault| {
                format!(
                    "{} {seed}: {}",
                    file.display(),
                    fault.chars().take(330).collect::<String>()
                )
            }));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn truncated_spirv_is_refused() {
    let whole = glslang(&tools::sample("separate.frag"), &[]);
    for length in 0..whole.len() {
        assert_eq!(compile("a.spv", &whole[..length]).unwrap_err().kind(), ErrorKind::Shader);
    }
}
