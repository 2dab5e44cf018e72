//! Finds the comments of structs, blocks and their members, in WGSL and GLSL alike.
//!
//! A declaration that is the first of its line has the `//` lines just above it, or else the one
//! beside it. Neither parser keeps comments, so this reads the files' text.

use super::model::Comment;
use crate::front::scan::{depths, scan};
use crate::front::{Input, Language};
use std::collections::HashMap;

/// By struct and member. The struct's own has no member.
#[derive(Default)]
pub struct Comments(HashMap<(String, String), Comment>);

impl Comments {
    pub fn of(inputs: &[Input]) -> Self {
        let mut comments = Self::default();
        for Input { language, sources, .. } in inputs {
            sources
                .files
                .iter()
                .for_each(|it| comments.read(&it.text, *language == Language::Wgsl));
        }
        comments
    }

    pub fn get(&self, owner: &str, member: &str) -> Comment {
        self.0.get(&(owner.into(), member.into())).cloned().unwrap_or_default()
    }

    fn read(&mut self, text: &str, is_wgsl: bool) {
        let tokens = Vec::from_iter(scan(text, is_wgsl).filter(|token| token.0 != "\n"));
        let (mut owner, mut previous) = (None, None);
        for (window, depth) in tokens.windows(3).zip(depths(&tokens)) {
            let (member, at) = match (depth, [window[0].0, window[1].0, window[2].0], is_wgsl) {
                (0, ["struct" | "uniform" | "buffer", name, "{"], _) => {
                    owner = Some(name);
                    ("", window[0].1.start)
                }
                (0, ["}", ..], _) => {
                    owner = None;
                    continue;
                }
                (1, [name, ":", _], true) | (1, [name, ";" | "," | "[", _], false) => {
                    (name, window[0].1.start)
                }
                _ => continue,
            };
            let is_first = previous.replace(at).is_none_or(|last| text[last..at].contains('\n'));
            if let Some(owner) = owner.filter(|_| is_first) {
                self.0.entry((owner.into(), member.into())).or_insert_with(|| near(text, at));
            }
        }
    }
}

fn near(text: &str, at: usize) -> Comment {
    let above = text[..at].rsplit('\n').skip(1).map_while(|line| line.trim().strip_prefix("//"));
    let mut lines = Vec::from_iter(above);
    if lines.is_empty() {
        lines.extend(text[at..].lines().next().and_then(|line| Some(line.split_once("//")?.1)));
    }
    let lines = lines.iter().rev().map(|line| line.trim_start_matches(['/', '!']).trim());
    Comment(Vec::from_iter(lines).join("\n"))
}
